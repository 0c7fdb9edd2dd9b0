import java.util.ArrayList;
import java.util.LinkedList;
import java.util.List;

/**
 * serve sleeps 2 ms at a time, and is held up by the collections that report causes. Usage: Stalls SECONDS, with
 * -Xmx200m.
 */
public class Stalls {
    static final List<Object> LIVE = new ArrayList<>();
    static volatile Object sink;

    static void serve(long end) throws InterruptedException {
        while (System.nanoTime() < end)
            Thread.sleep(2);
    }

    static void report() {
        while (true) {
            List<long[]> rows = new LinkedList<>();
            for (int i = 0; i < 200000; i++)
                rows.add(new long[4]);
            sink = rows;
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 2000000; i++)
            LIVE.add(new int[2]);
        System.out.println("ready");
        Jobs.start("report", Stalls::report);
        serve(System.nanoTime() + (long)(Double.parseDouble(args[0]) * 1e9));
        System.exit(0);
    }
}
