import java.util.concurrent.locks.ReentrantLock;

/**
 * Two threads take turns at a lock until they have waited for it 100,000 times, and once on the way it is held for
 * 300 ms. It prints the longest wait by its own clock. Usage: Outlier monitor|lock.
 */
public class Outlier {
    static final int WAITS = 100000;
    static final Object MONITOR = new Object();
    static final ReentrantLock LOCK = new ReentrantLock();
    static boolean usesMonitors;
    static volatile int heldRound = -1, enteringRound = -1, doneRound = -1;
    static long longest;

    static void guarded(Jobs.Job job) throws Exception {
        if (usesMonitors) {
            synchronized (MONITOR) { job.run(); }
            return;
        }
        LOCK.lock();
        try {
            job.run();
        } finally {
            LOCK.unlock();
        }
    }

    static void request(int round) throws Exception {
        while (heldRound < round)
            Thread.yield();
        long began = System.nanoTime();
        enteringRound = round;
        guarded(() -> longest = Math.max(longest, System.nanoTime() - began));
        doneRound = round;
    }

    static void hold(int round, Thread waiter) throws Exception {
        heldRound = round;
        while (enteringRound < round || waiter.getState() == Thread.State.RUNNABLE)
            Thread.yield();
        if (round == WAITS / 2)
            Thread.sleep(300);
    }

    public static void main(String[] args) throws Exception {
        usesMonitors = args[0].equals("monitor");
        Thread[] waiter = {null};
        Jobs.start("request-1", () -> {
            waiter[0] = Thread.currentThread();
            enteringRound = -2;
            for (int round = 0; round < WAITS; round++)
                request(round);
        });
        while (enteringRound == -1)
            Thread.yield();
        for (int next = 0; next < WAITS; next++) {
            int round = next;
            guarded(() -> hold(round, waiter[0]));
            while (doneRound < round)
                Thread.yield();
        }
        System.out.println(longest);
    }
}
