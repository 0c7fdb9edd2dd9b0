import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Runs three jobs in rounds, with shares and sizes drawn from a seed. It begins at a line on standard input, and then
 * prints what each job took by the JVM's own clocks and counters.
 *
 * Usage: Rhythm SECONDS SEED periodic|idle|bursty|short|saturated PERIOD_US ACTIVITY..., where the activities are
 * compute, sleep, lock, stall, allocate, throw and yield.
 */
public class Rhythm {
    static final int JOBS = 3, BYTES_PER_MICROSECOND = 600;
    static final ThreadMXBean THREADS = (ThreadMXBean)ManagementFactory.getThreadMXBean();
    static final Map<String, long[]> TRUTH = new TreeMap<>();
    static final Object[] KEPT = new Object[1];
    static final double[] SHARES = new double[JOBS];
    static final int[] SIZES = new int[JOBS];
    static List<String> activities;
    static long end, roundNanos;
    static double stepsPerNano;
    static volatile long sink;

    static synchronized void note(String event, int job, long amount) {
        TRUTH.computeIfAbsent(event, name -> new long[JOBS])[job] += amount;
    }

    static void compute(long nanos) {
        for (long until = System.nanoTime() + nanos; System.nanoTime() < until;)
            sink++;
    }

    static void sleepUntil(long time) {
        for (long now; (now = System.nanoTime()) < time;)
            LockSupport.parkNanos(time - now);
    }

    /** C2 leaves the safepoint polls out of a counted loop. */
    static long withoutPolls(int steps) {
        long x = sink;
        for (int i = 0; i < steps; i++)
            x = x * 6364136223846793005L + (x >>> 9);
        return x;
    }

    /** The other party to a job's lock or safepoint. */
    static final class Partner extends Thread {
        final ReentrantLock lock = new ReentrantLock();
        volatile Runnable task;
        volatile Thread asker; // until the task is ready for it
        volatile long askedAt; // by the CPU clock of the job's thread

        Partner() {
            setDaemon(true);
            start();
        }

        @Override
        public void run() {
            for (;;) {
                Runnable next = task;
                if (next != null) {
                    task = null;
                    next.run();
                } else {
                    LockSupport.park();
                }
            }
        }

        /** Returns once the task has called letAskerGo. */
        void begin(Runnable next) {
            asker = currentThread();
            task = next;
            LockSupport.unpark(this);
            while (asker != null)
                LockSupport.park();
        }

        void letAskerGo() {
            Thread waiting = asker;
            asker = null;
            LockSupport.unpark(waiting);
        }

        void hold0(long nanos) { sleepUntil(System.nanoTime() + nanos); }

        void hold1(long nanos) { sleepUntil(System.nanoTime() + nanos); }

        void hold2(long nanos) { sleepUntil(System.nanoTime() + nanos); }

        void hold(int job, long nanos) {
            lock.lock();
            letAskerGo();
            if (job == 0)
                hold0(nanos);
            else if (job == 1)
                hold1(nanos);
            else
                hold2(nanos);
            lock.unlock();
        }

        void askForSafepoint(long thread) {
            letAskerGo();
            sleepUntil(System.nanoTime() + 200_000);
            askedAt = THREADS.getThreadCpuTime(thread);
            THREADS.findMonitorDeadlockedThreads();
        }
    }

    static void waitForLock(int job, Partner partner, long nanos) {
        partner.begin(() -> partner.hold(job, nanos));
        long cpu = THREADS.getCurrentThreadCpuTime(), time = System.nanoTime();
        partner.lock.lock();
        time = System.nanoTime() - time;
        note("lock", job, time - (THREADS.getCurrentThreadCpuTime() - cpu));
        partner.lock.unlock();
    }

    static void stall(int job, Partner partner, long nanos) {
        partner.askedAt = 0;
        long thread = ownId();
        partner.begin(() -> partner.askForSafepoint(thread));
        long began = THREADS.getCurrentThreadCpuTime();
        sink = withoutPolls((int)(nanos * stepsPerNano));
        long askedAt = partner.askedAt;
        // This is a little too long: the JVM begins to wait only once its own thread has woken.
        if (askedAt > began)
            note("safepoint", job, THREADS.getCurrentThreadCpuTime() - askedAt);
    }

    static void work(int job, Partner partner) {
        long nanos = (long)(SHARES[job] * roundNanos);
        int count = 1 + (int)(SHARES[job] * Math.min(roundNanos / 100_000, 30));
        long timed = activities.stream().filter(Arrays.asList("compute", "sleep", "lock", "stall")::contains).count();

        for (String activity : activities) {
            if (activity.equals("compute"))
                compute(nanos / timed);
            if (activity.equals("sleep"))
                sleepUntil(System.nanoTime() + nanos / timed);
            if (activity.equals("lock"))
                waitForLock(job, partner, nanos / timed);
            if (activity.equals("stall"))
                stall(job, partner, nanos / timed);
            for (long i = nanos / 1000 * BYTES_PER_MICROSECOND / SIZES[job]; i > 0 && activity.equals("allocate"); i--)
                KEPT[0] = new byte[SIZES[job]];
            for (int i = 0; i < count && activity.equals("throw"); i++)
                KEPT[0] = new IllegalStateException();
            for (int i = 0; i < count && activity.equals("yield"); i++)
                Thread.yield();
        }
        note("calls", job, count);
    }

    static void job0(Partner partner) { work(0, partner); }

    static void job1(Partner partner) { work(1, partner); }

    static void job2(Partner partner) { work(2, partner); }

    @SuppressWarnings("deprecation") // its successor came with 19
    static long ownId() {
        return Thread.currentThread().getId();
    }

    static long allocated() { return THREADS.getThreadAllocatedBytes(ownId()); }

    static void measure(int job, Partner partner) {
        long bytes = allocated(), cpu = THREADS.getCurrentThreadCpuTime(), wall = System.nanoTime();
        if (job == 0)
            job0(partner);
        else if (job == 1)
            job1(partner);
        else
            job2(partner);
        wall = System.nanoTime() - wall;
        cpu = THREADS.getCurrentThreadCpuTime() - cpu;
        note("alloc", job, allocated() - bytes);
        note("cpu", job, cpu);
        note("wall", job, wall);
        note("offcpu", job, wall - cpu);
    }

    static void runRounds(String load, long period, Random random) throws InterruptedException {
        Partner partner = new Partner();
        for (long next = System.nanoTime(); System.nanoTime() < end; sleepUntil(Math.min(next, end))) {
            for (int i = 0; i < JOBS; i++) {
                int job = i;
                if (load.equals("short"))
                    Jobs.start("short", () -> measure(job, partner)).join();
                else
                    measure(job, partner);
            }
            if (load.equals("periodic") || load.equals("idle"))
                next += period;
            else if (load.equals("bursty") && random.nextInt(20) == 0)
                next = System.nanoTime() + (long)(random.nextDouble() * 40 * period);
        }
    }

    /** Links the lambdas, and has the loop without polls compiled and timed. */
    static void warmUp() {
        for (int i = 0; i < 20000 && activities.contains("stall"); i++)
            sink = withoutPolls(100);
        for (int i = 0; i < 5; i++) {
            long began = System.nanoTime();
            sink = withoutPolls(1_000_000);
            stepsPerNano = Math.max(stepsPerNano, 1e6 / (System.nanoTime() - began));
        }
        roundNanos = 100_000;
        measure(0, new Partner());
        TRUTH.clear();
    }

    public static void main(String[] args) throws Exception {
        Random random = new Random(Long.parseLong(args[1]) * 0x9e3779b97f4a7c15L);
        String load = args[2];
        long period = 1000 * Long.parseLong(args[3]);
        double sum = 0;
        for (int job = 0; job < JOBS; job++) {
            sum += SHARES[job] = 1 + 3 * random.nextDouble();
            SIZES[job] = 64 << random.nextInt(8) | random.nextInt(64);
        }
        for (int job = 0; job < JOBS; job++)
            SHARES[job] /= sum;
        activities = Arrays.asList(args).subList(4, args.length);
        warmUp();
        roundNanos = (long)(period * (load.equals("periodic") ? 0.4 : load.equals("idle") ? 0.05 : 1));

        System.out.println("ready");
        System.in.read();
        end = System.nanoTime() + (long)(Double.parseDouble(args[0]) * 1e9);
        List<Thread> threads = new ArrayList<>();
        for (int i = load.equals("saturated") ? Runtime.getRuntime().availableProcessors() : 0; i >= 0; i--) {
            Random own = new Random(random.nextLong());
            threads.add(Jobs.start(load, () -> runRounds(load, period, own)));
        }
        for (Thread thread : threads)
            thread.join();
        TRUTH.forEach((event, amounts) -> System.out.println(event + " " + Arrays.toString(amounts)));
        System.out.println("done");
        System.in.read();
    }
}
