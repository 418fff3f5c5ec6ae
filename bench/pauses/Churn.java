import java.util.SplittableRandom;

/**
 * Keeps a table of sessions alive, and replaces random ones amid short-lived garbage. The arguments are the megabytes
 * that stay live and how many times over they are replaced.
 */
public class Churn {
    record Event(Event previous, long time, byte[] detail) {}

    record Session(long id, Event last) {}

    private static final int EVENTS = 8;

    /** With 8-byte headers: a session, its slot in the table, and its events with their details. */
    private static final int SESSION_BYTES = 24 + 4 + EVENTS * (24 + 64);

    private static Session scratch;

    static Session session(long id) {
        Event last = null;
        for (int i = 0; i < EVENTS; i++) {
            byte[] detail = new byte[48];
            detail[i] = (byte) id;
            last = new Event(last, id + i, detail);
        }
        return new Session(id, last);
    }

    static long digest(Session session) {
        long digest = session.id;
        int i = EVENTS;
        for (Event event = session.last; event != null; event = event.previous) {
            digest = digest * 31 + event.time + event.detail[--i];
        }
        return digest;
    }

    public static void main(String[] args) {
        Session[] table = new Session[(int) ((Long.parseLong(args[0]) << 20) / SESSION_BYTES)];
        for (int i = 0; i < table.length; i++) {
            table[i] = session(i);
        }
        System.out.println("churning");
        SplittableRandom random = new SplittableRandom(1);
        long total = 0;
        for (long step = table.length * Long.parseLong(args[1]); step > 0; step--) {
            for (int i = 0; i < 4; i++) {
                scratch = session(step + i);
                total += digest(scratch);
            }
            table[random.nextInt(table.length)] = scratch;
        }
        for (Session session : table) {
            total += digest(session);
        }
        System.out.println(total);
    }
}
