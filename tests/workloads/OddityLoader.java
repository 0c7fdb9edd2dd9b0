import java.nio.file.Files;
import java.nio.file.Paths;

/** Runs the class in a file, whatever its name. Usage: OddityLoader SECONDS FILE. */
public class OddityLoader extends ClassLoader {
    public static void main(String[] args) throws Exception {
        byte[] bytes = Files.readAllBytes(Paths.get(args[1]));
        Runnable oddity =
            (Runnable) new OddityLoader().defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
        for (long end = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000_000L; System.nanoTime() < end;)
            oddity.run();
    }
}
