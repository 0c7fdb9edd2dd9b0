import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Threads that are blocked for good in every way, with two deadlocks. Usage: Stuck SECONDS [unreachable | collecting].
 */
public class Stuck {
    static final Object constant = new Object(), notified = new Object();
    static final ReentrantLock first = new ReentrantLock(), second = new ReentrantLock();
    static final CountDownLatch allHold = new CountDownLatch(7);
    static volatile boolean warm;
    static volatile long sink;

    static void meet() throws InterruptedException {
        allHold.countDown();
        allHold.await();
    }

    static void lockBoth(Object outer, Object inner) throws InterruptedException {
        synchronized (outer) {
            meet();
            synchronized (inner) { sink++; }
        }
    }

    static void acquireBoth(ReentrantLock outer, ReentrantLock inner) throws InterruptedException {
        outer.lock();
        meet();
        inner.lock();
    }

    static void hold() throws InterruptedException {
        meet();
        Thread.sleep(Long.MAX_VALUE);
    }

    static synchronized void holdClass() throws InterruptedException { hold(); }

    /** Is compiled before it blocks, with locks on a constant and on an argument in different inlined methods. */
    static void nested(Object lock, Jobs.Job job) throws Exception {
        synchronized (constant) { inner(lock, job); }
    }

    static void inner(Object lock, Jobs.Job job) throws Exception {
        synchronized (lock) { job.run(); }
    }

    /** A counted loop, which has no safepoint poll under -XX:+UseParallelGC. */
    static long spin(int turns) {
        long x = 1;
        for (int i = 0; i < turns; i++)
            for (int j = 0; j < turns; j++)
                x = x * 31 + (x >>> 7);
        return x;
    }

    public static void main(String[] args) throws Exception {
        Object left = new Object(), right = new StringBuilder(), argument = new int[0];
        Jobs.Job[] jobs = {() -> sink++, () -> sink--, () -> sink ^= 1};
        for (int i = 0; i < 2000000; i++)
            nested(argument, jobs[i % 3]);

        Jobs.start("stuck-monitor-deadlock-left", () -> lockBoth(left, right));
        Jobs.start("stuck-monitor-deadlock-right", () -> lockBoth(right, left));
        Jobs.start("stuck-lock-deadlock-first", () -> acquireBoth(first, second));
        Jobs.start("stuck-lock-deadlock-second", () -> acquireBoth(second, first));
        Jobs.start("stuck-holding-a-class", Stuck::holdClass);
        Jobs.start("stuck-holding-in-compiled-code", () -> nested(argument, Stuck::hold));
        Jobs.start("stuck-notified", () -> { synchronized (notified) { notified.wait();
    }
});
Thread.sleep(100);
        Jobs.start("stuck-notifying", () -> { synchronized (notified) { notified.notify(); hold();
        }
        });
        allHold.await();
        Jobs.start("stuck-behind-a-class", Stuck::holdClass);
        Jobs.start("stuck-behind-compiled-code", () -> nested(argument, jobs[0]));
        Jobs.start("stuck-behind-an-argument", () -> inner(argument, jobs[0]));
        Jobs.start("stuck-behind-a-deadlock", first::lock);
        Jobs.start("stuck-waiting", () -> { synchronized (jobs) { jobs.wait(1000000);
        }
        });
        Jobs.start("stuck-parked", () -> {
            while (true)
                LockSupport.parkNanos(jobs, Long.MAX_VALUE / 2);
        });
        Jobs.start("stuck-accepting", () -> new ServerSocket(0, 1, InetAddress.getLoopbackAddress()).accept());
        if (args.length > 1 && args[1].equals("collecting")) {
            Object[] kept = new Object[8000000];
            Jobs.start("collecting", () -> {
                for (int i = 0; i < kept.length; i++)
                    kept[i] = new int[1];
                while (true)
                    System.gc();
            });
        }
        for (int i = 0; args.length > 1 && i < 50000; i++)
            sink += spin(30);
        Thread.sleep(400);
        System.out.println("ready");
        // From here on any thread may stop for good, at a safepoint that is never reached.
        if (args.length > 1 && args[1].equals("unreachable")) {
            Jobs.start("waiting-for-a-safepoint", () -> {
                Thread.sleep(200);
                System.gc();
            });
            Jobs.start("spinning-without-polls", () -> sink = spin(Integer.MAX_VALUE));
        }
        Thread.sleep(1000 * Long.parseLong(args[0]));
        }
        }
