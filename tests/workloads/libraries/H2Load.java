import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Random;

/** Updates, joins and groups the rows of an H2 database in memory. Usage: H2Load SECONDS. */
public class H2Load {
    static final int CUSTOMERS = 2000, ORDERS = 20000;
    static final Random random = new Random(1);
    static volatile long sink;

    static void run(Connection database, String sql, Object... values) throws SQLException {
        try (PreparedStatement statement = database.prepareStatement(sql)) {
            for (int i = 0; i < values.length; i++)
                statement.setObject(i + 1, values[i]);
            if (statement.execute())
                for (ResultSet rows = statement.getResultSet(); rows.next();)
                    sink += rows.getString(1).length();
        }
    }

    static void order(Connection database, int id) throws SQLException {
        run(database, "merge into orders values (?, ?, ?, ?)", id, random.nextInt(CUSTOMERS), random.nextInt(10000),
            "item " + random.nextInt(500));
    }

    static void fill(Connection database) throws SQLException {
        try (Statement statement = database.createStatement()) {
            statement.execute("create table customers (id int primary key, name varchar, city varchar);"
                              + "create table orders (id int primary key, customer int, cents bigint, item varchar);"
                              + "create index on orders (customer)");
        }
        for (int id = 0; id < CUSTOMERS; id++)
            run(database, "insert into customers values (?, ?, ?)", id, "name " + id, "city " + id % 40);
        for (int id = 0; id < ORDERS; id++)
            order(database, id);
    }

    static void work(Connection database) throws SQLException {
        for (int i = 0; i < 20; i++) {
            order(database, random.nextInt(ORDERS));
            run(database, "select item, cents from orders where customer = ? order by cents desc",
                random.nextInt(CUSTOMERS));
        }
        int first = random.nextInt(CUSTOMERS);
        run(database,
            "select city, count(*), sum(cents) from customers c join orders o on o.customer = c.id "
                + "where c.id between ? and ? and item like 'item 1%' group by city order by 3",
            first, first + 100);
    }

    public static void main(String[] args) throws SQLException {
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1000000000L;
        try (Connection database = DriverManager.getConnection("jdbc:h2:mem:")) {
            fill(database);
            System.out.println("ready");
            while (System.nanoTime() < end)
                work(database);
        }
    }
}
