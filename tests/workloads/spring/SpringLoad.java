package shop;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.URI;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** A Spring Boot service that reads and writes JSON, and its client. Usage: shop.SpringLoad SECONDS. */
@EnableAutoConfiguration
@RestController
public class SpringLoad {
    public record Item(String name, int count, double price, List<String> tags) {}

    public record Invoice(String customer, List<Item> items, Map<String, Double> totals) {}

    @PostMapping("/invoices/{customer}")
    public Invoice invoice(@PathVariable("customer") String customer, @RequestBody List<Item> items) {
        return new Invoice(customer, items.stream().sorted(Comparator.comparing(Item::name)).toList(),
                           items.stream().collect(Collectors.groupingBy(
                               item -> item.tags().get(0), Collectors.summingDouble(Item::price))));
    }

    static byte[] order(int size) {
        String item = "{\"name\": \"item %d\", \"count\": %d, \"price\": %d.25, \"tags\": [\"shelf %d\", \"new\"]}";
        return IntStream.range(0, size)
            .mapToObj(i -> item.formatted(i * 7919 % 1000, i, i * 3, i % 7))
            .collect(Collectors.joining(",", "[", "]"))
            .getBytes(StandardCharsets.UTF_8);
    }

    static void post(URL url, byte[] order) throws IOException {
        HttpURLConnection connection = (HttpURLConnection)url.openConnection();
        connection.setRequestProperty("Content-Type", "application/json");
        connection.setDoOutput(true);
        try (OutputStream body = connection.getOutputStream()) {
            body.write(order);
        }
        try (InputStream body = connection.getInputStream()) {
            body.readAllBytes();
        }
    }

    public static void main(String[] args) throws Exception {
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1000000000L;
        String host = InetAddress.getLoopbackAddress().getHostAddress();
        try (var service = SpringApplication.run(SpringLoad.class, "--server.address=" + host, "--server.port=0",
                                                 "--logging.level.root=off", "--spring.main.banner-mode=off")) {
            int port = Integer.parseInt(service.getEnvironment().getProperty("local.server.port"));
            List<byte[]> orders = IntStream.range(1, 20).mapToObj(i -> order(5 * i)).toList();
            System.out.println("ready");
            for (int n = 0; System.nanoTime() < end; n++)
                post(new URI("http", null, host, port, "/invoices/c" + n % 100, null, null).toURL(),
                     orders.get(n % orders.size()));
        }
    }
}
