import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Threads wait in three ways for a millisecond at a time, while long collections hold them up. Usage: Held SECONDS. */
public class Held {
    static final List<Object> LIVE = new ArrayList<>();
    static final Object LOCK = new Object();

    static void sleeping() throws InterruptedException { Thread.sleep(1); }

    static void parked() { LockSupport.parkNanos(1_000_000); }

    static void waiting() throws InterruptedException {
        synchronized (LOCK) { LOCK.wait(1); }
    }

    static void repeat(String name, Jobs.Job job) {
        Jobs.start(name, () -> {
            for (;;)
                job.run();
        });
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 1_000_000; i++)
            LIVE.add(new int[2]);
        repeat("sleeping", Held::sleeping);
        repeat("parked", Held::parked);
        repeat("waiting", Held::waiting);
        Thread.sleep(20);
        System.out.println("ready");
        for (long end = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000_000L; System.nanoTime() < end;
             Thread.sleep(3))
            System.gc();
    }
}
