import java.util.Vector;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;

/** Locks: two threads with monitors and locks of their own, and accounts that they share. */
public class Locks {
    static final class Account {
        private long balance;

        synchronized void deposit(long amount) {
            balance += amount;
        }

        synchronized long balance() {
            return balance;
        }
    }

    static long work(Account[] shared, int rounds, int seed) {
        Vector<Integer> history = new Vector<>();
        ReentrantLock lock = new ReentrantLock();
        long total = 0;
        for (int round = 0; round < rounds; round++) {
            seed = seed * 1103515245 + 12345;
            shared[(seed >>> 16) % shared.length].deposit(round & 15);
            for (int i = 0; i < 8; i++) {
                history.add(i);
            }
            lock.lock();
            try {
                total += history.get(seed >>> 29);
                history.clear();
            } finally {
                lock.unlock();
            }
        }
        return total;
    }

    public static void main(String[] args) throws InterruptedException {
        int rounds = Integer.parseInt(args[0]);
        Account[] accounts = new Account[64];
        for (int i = 0; i < accounts.length; i++) {
            accounts[i] = new Account();
        }
        AtomicLong total = new AtomicLong();
        Thread other = new Thread(() -> total.addAndGet(work(accounts, rounds, 1)));
        other.start();
        total.addAndGet(work(accounts, rounds, 2));
        other.join();
        System.out.println(total + " " + accounts[0].balance());
    }
}
