/**
 * Throws through compiled and interpreted frames, by hand and by trap. Run with -XX:-OmitStackTraceInFastThrow, and
 * with -XX:CompileCommand=exclude,Exceptions::interpreted for frames of both kinds.
 */
public class Exceptions {
    static final RuntimeException cheap = new IllegalStateException();
    static final Object lock = new Object();
    static int[] array;
    static int divisor;
    static volatile int sink;

    static int fail(int kind) {
        switch (kind) {
        case 0:
            throw new IllegalArgumentException("by hand");
        case 1:
            return array.length;
        case 2:
            return kind / divisor;
        default:
            throw cheap;
        }
    }

    static int interpreted(int depth, int kind) { return descend(depth - 1, kind) + 1; }

    static int cleaningUp(int depth, int kind) {
        synchronized (lock) {
            try {
                return descend(depth - 1, kind) + 1;
            } finally {
                sink++;
            }
        }
    }

    static int descend(int depth, int kind) {
        if (depth <= 0)
            return fail(kind);
        return depth % 5 == 0 ? interpreted(depth, kind)
        : depth % 3 == 0      ? cleaningUp(depth, kind)
                              : descend(depth - 1, kind) + 1;
    }

    public static void main(String[] args) {
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1000000000L;
        System.out.println("ready");
        for (int n = 0; System.nanoTime() < end; n++) {
            try {
                sink = descend(n % 13, n % 7);
            } catch (RuntimeException e) {
                sink++;
            }
        }
    }
}
