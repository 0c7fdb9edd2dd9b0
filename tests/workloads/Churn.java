import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.function.LongUnaryOperator;

/**
 * Loads, heats and unloads copies of one class, which differ only in a number in the names of the class and of its
 * methods. Each runs under the marker method that its number picks, and the marker is never unloaded: a frame that has
 * an earlier or later copy's name is under the wrong marker. Usage: Churn SECONDS.
 */
public class Churn {
    static volatile long sink;

    static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    static byte[] template() throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (InputStream in = Churn.class.getResourceAsStream("Hot000000.class")) {
            for (int b; (b = in.read()) >= 0;)
                bytes.write(b);
        }
        return bytes.toByteArray();
    }

    static LongUnaryOperator load(byte[] template, int number) throws Exception {
        String text = new String(template, StandardCharsets.ISO_8859_1)
                          .replace("000000", String.valueOf(1000000 + number).substring(1));
        return (LongUnaryOperator) new Loader()
            .define(text.getBytes(StandardCharsets.ISO_8859_1))
            .getConstructor()
            .newInstance();
    }

    static void heat(LongUnaryOperator hot) {
        for (long end = System.nanoTime() + 25000000; System.nanoTime() < end;)
            sink = hot.applyAsLong(sink);
    }

    static void marker0(LongUnaryOperator hot) { heat(hot); }
    static void marker1(LongUnaryOperator hot) { heat(hot); }
    static void marker2(LongUnaryOperator hot) { heat(hot); }
    static void marker3(LongUnaryOperator hot) { heat(hot); }
    static void marker4(LongUnaryOperator hot) { heat(hot); }
    static void marker5(LongUnaryOperator hot) { heat(hot); }
    static void marker6(LongUnaryOperator hot) { heat(hot); }

    static void run(LongUnaryOperator hot, int number) {
        switch (number % 7) {
        case 0:
            marker0(hot);
            break;
        case 1:
            marker1(hot);
            break;
        case 2:
            marker2(hot);
            break;
        case 3:
            marker3(hot);
            break;
        case 4:
            marker4(hot);
            break;
        case 5:
            marker5(hot);
            break;
        default:
            marker6(hot);
        }
    }

    public static void main(String[] args) throws Exception {
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1000000000L;
        byte[] template = template();
        System.out.println("ready");
        for (int number = 1; System.nanoTime() < end; number++) {
            run(load(template, number), number);
            System.gc();
        }
    }
}
