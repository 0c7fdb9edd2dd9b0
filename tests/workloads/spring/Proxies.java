package shop;

import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.Native;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.URI;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.TreeSet;
import org.mockito.MockMakers;
import org.mockito.Mockito;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/**
 * A Spring Boot service whose requests pass through reflection, a JDK proxy, CGLIB, a mock and Netty's library, and
 * then make an eventfd. It prints the JVM's own traces of that place as collapsed stacks. Usage: shop.Proxies COUNT,
 * where so many other classes are generated first, as they would be in a run that began with other requests.
 */
@EnableAutoConfiguration
@RestController
public class Proxies {
    public interface Stock {
        int count() throws IOException;
    }

    public static class Shelf implements Stock {
        final Stock mock = Mockito.mock(
            Stock.class, Mockito.withSettings().mockMaker(MockMakers.SUBCLASS).defaultAnswer(call -> mark()));

        @Override
        public int count() throws IOException {
            return mock.count();
        }
    }

    static final TreeSet<String> TRACES = new TreeSet<>();
    static Stock stock;

    static synchronized int mark() throws IOException {
        List<String> frames = new ArrayList<>();
        for (StackTraceElement frame : new Throwable().getStackTrace())
            frames.add(frame.getClassName() + "." + frame.getMethodName());
        Collections.reverse(frames);
        TRACES.add(String.join(";", frames) + " 1");
        Native.newEventFd().close();
        return 1;
    }

    @GetMapping("/count")
    public int count() throws IOException {
        return stock.count();
    }

    static Stock proxy(Stock target, boolean bySubclass) {
        ProxyFactory factory = new ProxyFactory(target);
        factory.setProxyTargetClass(bySubclass);
        return (Stock)factory.getProxy();
    }

    static void generateOthers(int count) throws ReflectiveOperationException {
        for (int i = 0; i < count; i++) {
            Runnable other = (Runnable)Proxy.newProxyInstance(new ClassLoader() {}, new Class<?>[] {Runnable.class},
                                                              (self, method, arguments) -> null);
            Method run = other.getClass().getMethod("run");
            for (int k = 0; k < 20; k++)
                run.invoke(other);
        }
    }

    public static void main(String[] args) throws Exception {
        generateOthers(Integer.parseInt(args[0]));
        Epoll.ensureAvailability();
        stock = proxy(proxy(new Shelf(), true), false);
        String host = InetAddress.getLoopbackAddress().getHostAddress();
        try (var service = SpringApplication.run(Proxies.class, "--server.address=" + host, "--server.port=0",
                                                 "--logging.level.root=off", "--spring.main.banner-mode=off")) {
            int port = Integer.parseInt(service.getEnvironment().getProperty("local.server.port"));
            for (int i = 0; i < 50; i++)
                try (InputStream body = new URI("http", null, host, port, "/count", null, null).toURL().openStream()) {
                    body.readAllBytes();
                }
        }
        TRACES.forEach(System.out::println);
    }
}
