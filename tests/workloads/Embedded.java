/** What native/embed.c calls. */
public class Embedded {
    static volatile long sink;

    /** Kept interpreted, and called straight from the VM. */
    static void interpreted() {
        for (int i = 0; i < 20000; i++)
            sink++;
    }

    /** It is never called, but marks the class as the main one. */
    public static void main(String[] args) {}

    static void compiled() {
        for (int i = 0; i < 200000; i++)
            sink++;
    }
}
