// options: -Xmx64m
// also: compile-gc
// counters: default/young_collections default/full_collections
import static support.Out.show;

import java.util.ArrayDeque;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Random;
import java.util.Set;
import support.Digest;
import support.Gc;
import support.Threads;

/** Object graphs keep their shape and contents while the collector moves them and threads rewire them. */
public class GcGraphs {
    static class Node {
        final long id;
        Node left;
        byte mark;
        Node right;

        Node(long id, Node left) {
            this.id = id;
            this.left = left;
            mark = (byte) id;
        }
    }

    static class Heavy extends Node {
        double weight;
        final int[] payload;

        Heavy(long id, Node left) {
            super(id, left);
            weight = id / 2.0;
            payload = new int[(int) (id % 40) + 1];
            payload[payload.length - 1] = (int) id;
        }
    }

    static Digest shape(Node[] roots) {
        Digest digest = new Digest();
        Set<Node> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        ArrayDeque<Node> pending = new ArrayDeque<>();
        Collections.addAll(pending, roots);
        for (Node node; (node = pending.poll()) != null; ) {
            digest.add(node.id + node.mark);
            if (seen.add(node)) {
                if (node instanceof Heavy heavy) {
                    digest.add(heavy.weight + heavy.payload[heavy.payload.length - 1]);
                }
                pending.add(node.left == null ? node : node.left);
                pending.add(node.right == null ? node : node.right);
            }
        }
        return digest;
    }

    static Digest rewire() {
        Random random = new Random(1);
        Node[] roots = new Node[200];
        for (int i = 0; i < roots.length; i++) {
            roots[i] = new Node(i, null);
        }
        for (int step = 1; step <= 8000; step++) {
            Node from = roots[random.nextInt(roots.length)];
            int to = random.nextInt(roots.length);
            switch (random.nextInt(4)) {
                case 0 -> roots[to] = new Node(step, from);
                case 1 -> from.right = new Heavy(step, roots[to]);
                case 2 -> from.left = roots[to];
                default -> from.left = null;
            }
            if (step % 4000 == 0) {
                System.gc();
            } else if (step % 1000 == 0) {
                Gc.young();
            }
        }
        return shape(roots);
    }

    /** Every frame holds the only reference to an object, in a local and on the operand stack. */
    static long onStack(int depth) {
        if (depth == 0) {
            Gc.young();
            System.gc();
            return 0;
        }
        Node local = new Node(depth, null);
        return sum(new Heavy(depth, null), onStack(depth - 1)) + local.id;
    }

    static long sum(Node node, long rest) {
        return node.id + rest;
    }

    public static void main(String[] args) throws Exception {
        String alone = rewire().toString();
        show("random graph", alone);
        Threads.race(3, () -> show("same in a race", rewire().toString().equals(alone)));
        show("stack roots", onStack(500));

        // Too long for a collector that recurses.
        Node list = null;
        for (int i = 0; i < 100_000; i++) {
            list = new Node(i, list);
        }
        Gc.young();
        System.gc();
        long total = 0;
        for (; list != null; list = list.left) {
            total += list.id;
        }
        show("long list", total);
    }
}
