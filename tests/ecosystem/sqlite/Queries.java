import java.sql.DriverManager;
import java.sql.SQLException;
import org.sqlite.Function;

public class Queries {
    public static void main(String[] args) throws SQLException {
        try (var connection = DriverManager.getConnection("jdbc:sqlite:words.db"); var sql = connection.createStatement()) {
            Function.create(connection, "reverse", new Function() {
                @Override
                protected void xFunc() throws SQLException {
                    result(new StringBuilder(value_text(0)).reverse().toString());
                }
            });
            sql.execute("create table words (id integer primary key, word text, bytes blob)");
            connection.setAutoCommit(false);
            var insert = connection.prepareStatement("insert into words values (?, ?, ?)");
            for (int id = 0; id < 20_000; id++) {
                insert.setInt(1, id);
                insert.setString(2, "\u00E9" + Integer.toString(id * 31, 36));
                insert.setBytes(3, new byte[id % 100 + 1]);
                insert.executeUpdate();
            }
            connection.commit();
            var rows = sql.executeQuery("select max(reverse(word)), sum(length(bytes)) from words group by id % 3");
            while (rows.next()) {
                System.out.println(rows.getString(1) + " " + rows.getLong(2));
            }
            try {
                insert.executeUpdate();
            } catch (SQLException duplicate) {
                System.out.println(duplicate.getMessage());
            }
        }
    }
}
