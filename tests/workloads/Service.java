/** Runs Known as jsvc wants it. */
public class Service {
    public void init(String[] args) {}

    public void start() { Jobs.start("service", () -> Known.main(new String[] {"600"})); }

    public void stop() {}

    public void destroy() {}
}
