import java.net.URI;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Runs Known in a JVM that has a lot of something. Usage: Bloated none | threads | mappings | classes ARGUMENTS... */
public class Bloated {
    static final List<Object> KEPT = new ArrayList<>();

    static void load(Path file) {
        String name = file.subpath(2, file.getNameCount()).toString();
        try {
            Class.forName(name.replace(".class", "").replace('/', '.'), false, ClassLoader.getSystemClassLoader());
        } catch (ClassNotFoundException | LinkageError e) {
            // Not every module is on the path.
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; args[0].equals("threads") && i < 10_000; i++)
            Jobs.start("idle", () -> Thread.sleep(Long.MAX_VALUE));
        try (FileChannel file = FileChannel.open(Path.of(System.getProperty("java.home"), "release"))) {
            for (int i = 0; args[0].equals("mappings") && i < 30_000; i++)
                KEPT.add(file.map(FileChannel.MapMode.READ_ONLY, 0, 1));
        }
        if (args[0].equals("classes"))
            Files.walk(FileSystems.getFileSystem(URI.create("jrt:/")).getPath("/modules"))
                .filter(file -> file.toString().endsWith(".class"))
                .forEach(Bloated::load);
        Known.main(Arrays.copyOfRange(args, 1, args.length));
    }
}
