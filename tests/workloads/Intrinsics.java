import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.Random;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** Lives in the JVM's hand-written stubs: copy, hash, crypto, big numbers, math and conversion. */
public class Intrinsics {
    static final Random random = new Random(1);
    static final byte[] bytes = new byte[4096], out = new byte[4096 + 64];
    static final Object[] objects = new Object[512];
    static final String[] strings = new String[512];
    static final SecretKeySpec key = new SecretKeySpec(new byte[16], "AES");
    static final BigInteger big = new BigInteger(2048, random), modulus = new BigInteger(1024, random).setBit(0);
    static volatile long sink;

    static void copy(int n) {
        for (int i = 0; i < 200; i++) {
            System.arraycopy(bytes, i & 7, out, 0, 4000 >> (i & 7));
            System.arraycopy(objects, 0, objects, 1, 500 >> (i & 7));
            System.arraycopy(objects, 0, strings, 0, 100);
            copyAny(n % 2 == 0 ? bytes : objects);
            Arrays.fill(out, (byte)i);
        }
    }

    static void copyAny(Object array) { System.arraycopy(array, 0, array, 1, 64); }

    static void hash() throws Exception {
        for (String name : new String[] {"MD5", "SHA-1", "SHA-256", "SHA-512"})
            sink += MessageDigest.getInstance(name).digest(bytes)[0];
        for (int i = 0; i < 20; i++) {
            CRC32 crc = new CRC32();
            crc.update(bytes, 0, bytes.length);
            Adler32 adler = new Adler32();
            adler.update(bytes, 0, bytes.length);
            sink += crc.getValue() + adler.getValue() + Arrays.hashCode(bytes);
        }
    }

    static void encrypt() throws Exception {
        byte[] iv = new byte[16];
        random.nextBytes(iv);
        for (String mode : new String[] {"CBC", "CTR", "ECB", "GCM"}) {
            Cipher cipher = Cipher.getInstance("AES/" + mode + "/NoPadding");
            cipher.init(Cipher.ENCRYPT_MODE, key,
                        mode.equals("GCM")   ? new GCMParameterSpec(128, iv)
                        : mode.equals("ECB") ? null
                                             : new IvParameterSpec(iv));
            for (int i = 0; i < 8; i++)
                cipher.update(bytes, 0, bytes.length, out);
            cipher.doFinal(out, 0);
        }
    }

    static void text() {
        for (int i = 0; i < 10; i++) {
            String encoded = Base64.getEncoder().encodeToString(bytes);
            sink += Base64.getDecoder().decode(encoded).length + encoded.indexOf("not there") +
                    encoded.getBytes(StandardCharsets.UTF_8).length;
        }
    }

    static void numbers() {
        sink += big.multiply(big.add(BigInteger.ONE)).modPow(BigInteger.valueOf(65537), modulus).intValue();
    }

    static void math(int n) {
        double sum = 0;
        for (int i = 1; i < 500; i++) {
            double x = i + n % 100;
            sum += Math.sin(x) + Math.cos(x) + Math.tan(x) + Math.log(x) + Math.exp(1 / x) + Math.pow(x, 1.1) + x % 7.3;
            sum += (int)(x * 1e300) + (long)(x * 1e300) % 3; // out of range, which a fixup stub handles
        }
        sink += (long)sum;
    }

    public static void main(String[] args) throws Exception {
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1000000000L;
        random.nextBytes(bytes);
        Arrays.fill(objects, "");
        System.out.println("ready");
        for (int n = 0; System.nanoTime() < end; n++) {
            copy(n);
            hash();
            encrypt();
            text();
            numbers();
            math(n);
        }
    }
}
