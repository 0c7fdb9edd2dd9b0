import java.math.BigInteger;
import java.util.Random;

/** Spends its time in montgomery_square, which C2's code calls without a safepoint record. Usage: Primes SECONDS. */
public class Primes {
    public static void main(String[] args) {
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1000000000L;
        Random random = new Random(1);
        System.out.println("ready");
        while (System.nanoTime() < end)
            new BigInteger(1500, random).nextProbablePrime();
    }
}
