import java.nio.charset.StandardCharsets;
import java.util.Locale;

/** Strings: building, splitting, searching, converting and parsing. */
public class Text {
    static final String[] CITIES = {"Lisbon", "Nairobi", "Osaka", "Reykjav\u00EDk", "\u0141\u00F3d\u017A", "Quito"};

    public static void main(String[] args) {
        long total = 0;
        for (int round = Integer.parseInt(args[0]); round > 0; round--) {
            StringBuilder table = new StringBuilder();
            for (int i = 0; i < 1000; i++) {
                String city = CITIES[(i + round) % (round % 4 == 0 ? CITIES.length : 3)];
                table.append(i * round).append(", ").append(city).append(',');
                table.append("item-" + i + '/' + round).append('\n');
            }
            String decoded = new String(table.toString().getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8);
            for (String line : decoded.split("\n")) {
                String[] fields = line.split(",");
                String city = fields[1].trim().toUpperCase(Locale.ROOT);
                total += Integer.parseInt(fields[0]) + city.hashCode() + fields[2].replace("item", "#").indexOf('/');
                total += city.startsWith("OS") || city.equals("QUITO") ? line.compareTo(fields[2]) : 0;
            }
        }
        System.out.println(total);
    }
}
