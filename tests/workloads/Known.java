import java.util.function.LongSupplier;

/**
 * Computes at the end of one call path, and prints that path as the JVM itself sees it, root first.
 * Usage: Known SECONDS [DEPTH].
 */
public class Known {
    static boolean printed;
    static volatile long sink;

    static long spin() {
        if (!printed) {
            printed = true;
            StackTraceElement[] trace = new Throwable().getStackTrace();
            for (int i = trace.length - 1; i > 0; i--)
                System.out.println(trace[i].getClassName() + "." + trace[i].getMethodName() + ":" +
                                   trace[i].getLineNumber());
            System.out.println("ready");
        }
        long x = sink;
        for (long i = 0; i < 200000 + (x & 1); i++) // not a counted loop, so it has a poll on every JDK
            x = x * 6364136223846793005L + (x >>> 9);
        return x;
    }

    static long small() { return spin() + 1; }

    static long locked(LongSupplier supplier) {
        synchronized (Thread.currentThread()) { return supplier.getAsLong() + 1; }
    }

    static long descend(int depth) {
        if (depth == 0)
            return locked(() -> small());
        return descend(depth - 1) + 1;
    }

    public static void main(String[] args) {
        int depth = args.length > 1 ? Integer.parseInt(args[1]) : 3;
        for (long end = System.nanoTime() + Long.parseLong(args[0]) * 1000000000L; System.nanoTime() < end;)
            sink = descend(depth);
    }
}
