/** What native/embed.c calls. */
public class Embedded {
    static volatile long sink;

    /** Kept interpreted, and called straight from the VM. */
    static void interpreted() {
        for (int i = 0; i < 20000; i++)
            sink++;
    }

    static void compiled() {
        for (int i = 0; i < 200000; i++)
            sink++;
    }
}
