import java.util.concurrent.Executors;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;

/** A pool of 20 threads without work, and one of 3 that wait inside their tasks. Usage: Pools SECONDS. */
public class Pools {
    static ThreadPoolExecutor pool(String name, int size) {
        AtomicInteger count = new AtomicInteger();
        ThreadPoolExecutor pool = (ThreadPoolExecutor)Executors.newFixedThreadPool(
            size, task -> new Thread(task, name + count.getAndIncrement()));
        pool.prestartAllCoreThreads();
        return pool;
    }

    static Void query() throws InterruptedException {
        Thread.sleep(Long.MAX_VALUE);
        return null;
    }

    public static void main(String[] args) throws Exception {
        pool("idle-", 20);
        ThreadPoolExecutor busy = pool("busy-", 3);
        for (int i = 0; i < 3; i++)
            busy.submit(Pools::query);
        Thread.sleep(100);
        System.out.println("ready");
        Thread.sleep(1000 * Long.parseLong(args[0]));
        System.exit(0);
    }
}
