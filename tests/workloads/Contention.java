import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Owners that sleep or compute while others wait, beside threads that are only idle. Prints the time waited for each
 * lock and in each of the owners' methods, by the JVM's own clock. Usage: Contention ROUNDS MILLISECONDS.
 */
public class Contention {
    static final class Shared {}

    /** A new one for each round, so that it is the waiter who makes its monitor. */
    static final class Fresh {}

    interface Guard {
        void around(Jobs.Job job) throws Exception;
    }

    static final Object SHARED = new Shared();
    static final ReentrantLock LOCK = new ReentrantLock();
    static volatile Object fresh;
    static long step;

    static void doze() throws InterruptedException { Thread.sleep(2 * step); }

    static void compute() {
        for (long end = System.nanoTime() + step * 1_000_000; System.nanoTime() < end;)
            continue;
    }

    static void withShared(Jobs.Job job) throws Exception {
        synchronized (SHARED) { job.run(); }
    }

    static void withFresh(Jobs.Job job) throws Exception {
        synchronized (fresh) { job.run(); }
    }

    static void withLock(Jobs.Job job) throws Exception {
        LOCK.lock();
        try {
            job.run();
        } finally {
            LOCK.unlock();
        }
    }

    static void contend(String name, Guard guard, int waiterCount, int rounds) throws Exception {
        AtomicLong waited = new AtomicLong();
        long[] held = new long[2];
        Semaphore done = new Semaphore(0);
        List<Semaphore> starts = new ArrayList<>();
        for (int i = 0; i < waiterCount; i++) {
            Semaphore start = new Semaphore(0);
            starts.add(start);
            Jobs.start("waiter", () -> {
                for (int round = 0; round < rounds; round++) {
                    start.acquire();
                    long begin = System.nanoTime();
                    guard.around(() -> waited.addAndGet(System.nanoTime() - begin));
                    done.release();
                }
            });
        }
        for (int round = 0; round < rounds; round++) {
            fresh = new Fresh();
            guard.around(() -> {
                starts.forEach(Semaphore::release);
                long begin = System.nanoTime();
                doze();
                long middle = System.nanoTime();
                compute();
                held[0] += middle - begin;
                held[1] += System.nanoTime() - middle;
            });
            done.acquire(waiterCount);
        }
        System.out.printf("{\"lock\": \"%s\", \"waited\": %d, \"doze\": %d, \"compute\": %d}%n", name, waited.get(),
                          held[0], held[1]);
    }

    public static void main(String[] args) throws Exception {
        int rounds = Integer.parseInt(args[0]);
        step = Long.parseLong(args[1]);
        Executors.newFixedThreadPool(1).execute(() -> {});
        Jobs.start("latch", new CountDownLatch(1)::await);
        Jobs.start("wait", () -> withShared(SHARED::wait));
        Thread.sleep(10 * step);
        contend("Shared", Contention::withShared, 1, rounds);
        contend("Fresh", Contention::withFresh, 2, rounds);
        contend("NonfairSync", Contention::withLock, 3, rounds);
        Thread.sleep(5 * step);
        System.exit(0);
    }
}
