/** Busy threads whose names are long, hostile, changing or short-lived. Usage: Names SECONDS. */
public class Names {
    static volatile long sink;

    static void work(long milliseconds) {
        for (long end = System.nanoTime() + milliseconds * 1000000; System.nanoTime() < end;)
            sink++;
    }

    /** A method whose name is not ASCII, nor all in the basic plane. */
    static void gr\u00f6\u00dfe\ud835\udc9c() { work(10); }

    static void run(String name, Runnable job) throws InterruptedException {
        Thread thread = new Thread(job, name);
        thread.start();
        thread.join();
    }

    public static void main(String[] args) throws InterruptedException {
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1000000000L;
        System.out.println("ready");
        while (System.nanoTime() < end) {
            run("a-name-much-longer-than-the-kernel-keeps", () -> work(10));
            run("caf\u00e9 latin", () -> work(10));
            run("\u65e5\u672c\u8a9e \ud83d\ude80 lone \ud800", Names::gr\u00f6\u00dfe\ud835\udc9c);
            run("a;b\nc\u001b[31m</script><img src=x onerror=alert(1)><!--", () -> work(10));
            run("named-before-the-work", () -> {
                work(20);
                Thread.currentThread().setName("named-before-the-end-of-work");
                work(60);
            });
        }
    }
}
