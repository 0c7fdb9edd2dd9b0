import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;

/**
 * Keeps doing one thing under so many frames. For each line on standard input it prints the rounds that it has made.
 * Usage: Busy SECONDS alloc | lock | exception | storm | idle | javac DEPTH.
 */
public class Busy {
    static final LongAdder ROUNDS = new LongAdder();
    static final Object[] KEPT = new Object[1];
    static final Object LOCK = new Object();
    static volatile long sink;

    static void compute(int steps) {
        long x = sink;
        for (int i = 0; i < steps; i++)
            x = x * 6364136223846793005L + (x >>> 9);
        sink = x;
    }

    static void allocate() {
        for (int i = 0; i < 1000; i++)
            KEPT[0] = new byte[200];
    }

    static void lock() {
        synchronized (LOCK) { compute(100_000); }
        compute(20_000);
    }

    static long nextException;

    /** 5,000 a second. */
    static void sometimesThrow() {
        compute(2000);
        long now = System.nanoTime();
        if (now >= nextException) {
            nextException = Math.max(nextException + 200_000, now - 1_000_000);
            KEPT[0] = new IllegalStateException();
        }
    }

    static void descend(int depth, Runnable work) {
        if (depth > 0) {
            descend(depth - 1, work);
            sink++;
            return;
        }
        for (;; ROUNDS.increment())
            work.run();
    }

    static void idle() {
        compute(50_000);
        LockSupport.parkNanos(100_000_000);
    }

    static Runnable work(String mode) throws Exception {
        switch (mode) {
        case "alloc":
            return Busy::allocate;
        case "lock":
            return Busy::lock;
        case "exception":
            return Busy::sometimesThrow;
        case "storm":
            return () -> KEPT[0] = new IllegalStateException();
        case "idle":
            return Busy::idle;
        default:
            return Javac.compilation();
        }
    }

    /** A compilation is a fortieth of a second, so the time is taken just as a round ends. */
    static void report() {
        for (long seen = ROUNDS.sum(); ROUNDS.sum() == seen;)
            LockSupport.parkNanos(100_000);
        System.out.println(ROUNDS.sum() + " " + System.nanoTime());
    }

    public static void main(String[] args) throws Exception {
        String mode = args[1];
        Runnable work = work(mode);
        for (int i = 0; i < (mode.equals("lock") ? 2 : 1); i++)
            Jobs.start(mode, () -> descend(Integer.parseInt(args[2]), work));
        System.out.println("ready");
        while (System.in.read() >= 0)
            report();
        Thread.sleep(Long.parseLong(args[0]) * 1000);
    }
}
