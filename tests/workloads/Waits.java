import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.locks.LockSupport;

/**
 * After a line on standard input, waits in several ways for about SECONDS each, and prints how long each took by its
 * own clock. Usage: Waits SECONDS [storm]. In a storm two threads hand over to each other as fast as they can.
 */
public class Waits {
    static final Object lock = new Object();
    static volatile long sink;
    static volatile int turn;
    static long end, handOvers;

    /** Runs `between` and then `timed` until the end. */
    static Thread measure(String name, Jobs.Job between, Jobs.Job timed) {
        return Jobs.start(name, () -> {
            long total = 0;
            while (System.nanoTime() < end) {
                between.run();
                long before = System.nanoTime();
                timed.run();
                total += System.nanoTime() - before;
            }
            System.out.println(name + " " + total);
        });
    }

    static void sleeping() throws InterruptedException { Thread.sleep(7); }

    static void locking() {
        synchronized (lock) { sink++; }
    }

    static void reading(InputStream input) throws Exception { sink += input.read(); }

    static void rest() throws InterruptedException { Thread.sleep(3); }

    static void handOver(int mine, Thread[] threads) {
        for (; System.nanoTime() < end; LockSupport.unpark(threads[1 - mine])) {
            while (turn != mine && System.nanoTime() < end)
                LockSupport.parkNanos(10000000);
            handOvers++;
            turn = 1 - mine;
        }
    }

    static void sleepingAfterTheStorm() throws InterruptedException { Thread.sleep(1500); }

    static void storm() throws InterruptedException {
        Thread[] threads = new Thread[2];
        for (int i = 0; i < 2; i++) {
            int mine = i;
            threads[i] = Jobs.start("storm" + i, () -> {
                handOver(mine, threads);
                sleepingAfterTheStorm();
            });
        }
        measure("sleeping", Waits::rest, Waits::sleeping).join();
        for (Thread thread : threads)
            thread.join();
        System.out.println("handOvers " + handOvers);
    }

    static void calm() throws Exception {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
             Socket writer = new Socket(server.getInetAddress(), server.getLocalPort());
             Socket reader = server.accept()) {
            InputStream input = reader.getInputStream();
            Thread[] threads = {measure("sleeping", Waits::rest, Waits::sleeping),
                                measure("locking", Waits::rest, Waits::locking),
                                measure("reading", Waits::rest, () -> reading(input)), Jobs.start("holder", () -> {
                                    for (; System.nanoTime() < end; Thread.sleep(5)) {
                                        synchronized (lock) { Thread.sleep(20); }
                                        writer.getOutputStream().write(1);
                                    }
                                    writer.shutdownOutput();
                                })};
            for (Thread thread : threads)
                thread.join();
        }
    }

    public static void main(String[] args) throws Exception {
        System.out.println("ready");
        System.in.read();
        end = System.nanoTime() + Long.parseLong(args[0]) * 1000000000L;
        if (args.length > 1)
            storm();
        else
            calm();
        System.out.println("done");
        Thread.sleep(600000);
    }
}
