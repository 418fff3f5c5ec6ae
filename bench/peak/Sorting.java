import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.SplittableRandom;

/** Collections: lists, comparators and a priority queue. */
public class Sorting {
    record Job(int priority, long deadline, String owner) {}

    public static void main(String[] args) {
        SplittableRandom random = new SplittableRandom(1);
        List<String> owners = List.of("build", "backup", "index", "mail", "report");
        Comparator<Job> order = Comparator.comparing(Job::owner).thenComparingInt(Job::priority);
        long total = 0;
        for (int round = Integer.parseInt(args[0]); round > 0; round--) {
            List<Job> jobs = new ArrayList<>();
            for (int i = 0; i < 20_000; i++) {
                jobs.add(new Job(random.nextInt(1000), random.nextLong(), owners.get(random.nextInt(owners.size()))));
            }
            jobs.sort(order);
            PriorityQueue<Job> queue = new PriorityQueue<>((a, b) -> Long.compare(a.deadline(), b.deadline()));
            for (Job job : jobs) {
                queue.add(job);
                if (queue.size() > 1000) {
                    total = total * 31 + queue.remove().priority();
                }
            }
        }
        System.out.println(total);
    }
}
