/** Allocates itself. A test gives it another name. */
public class Oddity implements Runnable {
    static volatile Object kept;

    @Override
    public void run() {
        for (int i = 0; i < 100_000; i++)
            kept = new Oddity();
    }
}
