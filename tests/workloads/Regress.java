import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Fixed work. In so many percent of its calls, validate compiles its pattern anew. Usage: Regress ROUNDS PERCENT. */
public class Regress {
    static final String MAIL = "[a-z]+@[a-z]+\\.(com|org)[0-9]*";
    static final Pattern COMPILED = Pattern.compile(MAIL);

    static boolean validate(String text, boolean isSlow) {
        return isSlow ? text.matches(MAIL) : COMPILED.matcher(text).matches();
    }

    static String render(int number) { return String.format("user@example.com%d", number); }

    static void index(Map<String, Integer> counts, String text) {
        counts.merge(text, 1, Integer::sum);
        if (counts.size() > 5000)
            counts.clear();
    }

    public static void main(String[] args) {
        int rounds = Integer.parseInt(args[0]), percent = Integer.parseInt(args[1]);
        Map<String, Integer> counts = new TreeMap<>();
        for (int i = 0; i < rounds; i++) {
            String text = render(i);
            if (validate(text, i % 100 < percent))
                index(counts, text);
        }
    }
}
