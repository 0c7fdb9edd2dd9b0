/** A steady load whose time lies in small methods that the compiler inlines. Usage: Leaves SECONDS. */
public class Leaves {
    static final int[] table = new int[1 << 12];
    static volatile long sink;

    /** A long counter, so that every JDK puts a safepoint poll in the loop. */
    static long hotLoop(long x) {
        for (long i = 0; i < 3000 + (x & 1); i++)
            x = x * 6364136223846793005L + (x >>> 17);
        return x;
    }

    static long divide(long x) { return x / (x >>> 40 | 3) + x; }

    static long mix(long x) {
        x = (x ^ x >>> 30) * 0xbf58476d1ce4e5b9L;
        x = (x ^ x >>> 27) * 0x94d049bb133111ebL;
        return x ^ x >>> 31;
    }

    static long lookUp(long x) { return x + table[table[(int)x & 4095] + (int)(x >>> 52) & 4095]++; }

    static long straight(long x) {
        for (int i = 0; i < 200; i++)
            x = lookUp(divide(mix(x + i)));
        return x;
    }

    static long round(long x) { return straight(hotLoop(x)); }

    public static void main(String[] args) {
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1000000000L;
        for (int n = 0; System.nanoTime() < end; n++) {
            sink = round(sink);
            if (n == 100000)
                System.out.println("ready");
        }
    }
}
