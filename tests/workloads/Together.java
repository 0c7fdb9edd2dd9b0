/** Runs several workloads at once in one JVM. Each argument is a main class and its arguments, with commas between. */
public class Together {
    public static void main(String[] args) {
        for (String workload : args) {
            String[] parts = workload.split(",", 2);
            new Thread(() -> {
                try {
                    Class.forName(parts[0]).getMethod("main", String[].class).invoke(null, (Object)parts[1].split(","));
                } catch (ReflectiveOperationException e) {
                    throw new AssertionError(e);
                }
            }, parts[0]).start();
        }
    }
}
