/** Starts the threads of other workloads. */
final class Jobs {
    interface Job {
        void run() throws Exception;
    }

    static Thread start(String name, Job job) {
        Thread thread = new Thread(() -> {
            try {
                job.run();
            } catch (Exception e) {
                throw new AssertionError(e);
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }
}
