import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Random;

/** H2 runs transactions that move money between accounts, log the move and read a statement. */
public class H2Loop {
    private static final int ACCOUNTS = 50_000;
    private static final int LOGGED = 100_000;

    public static void main(String[] args) throws Exception {
        try (Connection bank = DriverManager.getConnection("jdbc:h2:mem:")) {
            bank.createStatement().execute("""
                    CREATE TABLE account (id INT PRIMARY KEY, owner VARCHAR(30), balance DECIMAL(12, 2));
                    CREATE TABLE move (id INT PRIMARY KEY, payer INT, payee INT, amount DECIMAL(12, 2));
                    CREATE INDEX ON move (payer);
                    INSERT INTO account SELECT x, 'owner ' || x, 1000 FROM SYSTEM_RANGE(0, %d)""".formatted(ACCOUNTS - 1));
            bank.setAutoCommit(false);
            PreparedStatement credit = bank.prepareStatement("UPDATE account SET balance = balance + ? WHERE id = ?");
            PreparedStatement log = bank.prepareStatement("MERGE INTO move VALUES (?, ?, ?, ?)");
            PreparedStatement statement = bank.prepareStatement("""
                    SELECT owner, SUM(amount) FROM move JOIN account ON account.id = payee
                    WHERE payer = ? GROUP BY owner ORDER BY 2 DESC""");
            Random random = new Random(1);
            Loop.measure(args, () -> {
                int payer = random.nextInt(ACCOUNTS);
                int payee = random.nextInt(ACCOUNTS);
                int amount = random.nextInt(100);
                with(credit, -amount, payer).executeUpdate();
                with(credit, amount, payee).executeUpdate();
                with(log, random.nextInt(LOGGED), payer, payee, amount).executeUpdate();
                try (ResultSet rows = with(statement, payer).executeQuery()) {
                    if (!rows.next()) {
                        throw new AssertionError("the move was not logged");
                    }
                }
                bank.commit();
            });
            ResultSet total = bank.createStatement().executeQuery("SELECT SUM(balance) FROM account");
            total.next();
            System.out.println(total.getString(1));
        }
    }

    private static PreparedStatement with(PreparedStatement statement, int... values) throws SQLException {
        for (int i = 0; i < values.length; i++) {
            statement.setInt(i + 1, values[i]);
        }
        return statement;
    }
}
