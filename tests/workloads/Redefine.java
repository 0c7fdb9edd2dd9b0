import java.io.File;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import javax.tools.ToolProvider;

/**
 * Redefines a hot class again and again, and is its own -javaagent. In version N, `run` calls `callee` N from line
 * 10 + N. It writes to the current directory. Usage: Redefine SECONDS.
 */
public class Redefine {
    static final int VERSIONS = 3;
    static Instrumentation instrumentation;

    public static void premain(String options, Instrumentation given) { instrumentation = given; }

    static byte[] compile(int version) throws Exception {
        StringBuilder source =
            new StringBuilder("public class Changing implements Runnable { static volatile int sink;");
        for (int i = 0; i < VERSIONS; i++)
            source.append("void callee" + i + "() { for (int i = 0; i < 2000; i++) sink++; }");
        for (int line = 1; line < 10 + version; line++)
            source.append('\n');
        source.append("public void run() { callee" + version + "(); } }");
        Files.write(Paths.get("Changing.java"), source.toString().getBytes(StandardCharsets.UTF_8));
        ToolProvider.getSystemJavaCompiler().run(null, null, null, "-proc:none", "Changing.java");
        return Files.readAllBytes(Paths.get("Changing.class"));
    }

    public static void main(String[] args) throws Exception {
        byte[][] versions = new byte[VERSIONS][];
        for (int i = 0; i < VERSIONS; i++)
            versions[i] = compile(i);
        Class<?> changing = new URLClassLoader(new URL[] {new File("").toURI().toURL()}).loadClass("Changing");
        Runnable job = (Runnable)changing.getConstructor().newInstance();
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1000000000L;
        System.out.println("ready");
        for (int n = 0; System.nanoTime() < end; n++) {
            instrumentation.redefineClasses(new ClassDefinition(changing, versions[n % VERSIONS]));
            for (long next = System.nanoTime() + 30000000; System.nanoTime() < next;)
                job.run();
            if (n % 2 == 0)
                System.gc();
        }
    }
}
