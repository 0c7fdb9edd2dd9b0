import java.io.InputStream;
import java.io.PrintWriter;
import java.net.InetAddress;
import java.net.URI;
import java.net.URL;

/** The two ends of a small web application: a page to serve, and clients that ask for it over loopback. */
final class WebLoad {
    static final String HOST = InetAddress.getLoopbackAddress().getHostAddress();

    static void writePage(PrintWriter page, String rows) {
        page.println("<table>");
        for (int row = Integer.parseInt(rows); row > 0; row--)
            page.printf("<tr><td>%d<td>%s%n", row, Integer.toHexString(row * 31));
    }

    static void request(int port, long end) {
        byte[] buffer = new byte[8192];
        for (int n = 0; System.nanoTime() < end; n++) {
            try {
                URL url = new URI("http", null, HOST, port, "/", "rows=" + n % 50, null).toURL();
                try (InputStream body = url.openStream()) {
                    while (body.read(buffer) >= 0)
                        continue;
                }
            } catch (Exception e) {
                e.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        }
    }

    static void run(int port, String seconds) {
        long end = System.nanoTime() + Long.parseLong(seconds) * 1000000000L;
        for (int i = 0; i < 2; i++)
            new Thread(() -> request(port, end)).start();
        System.out.println("ready");
        request(port, end);
        System.exit(0);
    }
}
