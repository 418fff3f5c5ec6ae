import java.util.Random;

/** Virtual calls: a tree-walking interpreter with many kinds of node. */
public class Evaluator {
    interface Expression {
        long evaluate(long[] variables);
    }

    record Constant(long value) implements Expression {
        @Override
        public long evaluate(long[] variables) {
            return value;
        }
    }

    record Variable(int index) implements Expression {
        @Override
        public long evaluate(long[] variables) {
            return variables[index];
        }
    }

    record Choice(Expression test, Expression even, Expression odd) implements Expression {
        @Override
        public long evaluate(long[] variables) {
            return ((test.evaluate(variables) & 1) == 0 ? even : odd).evaluate(variables);
        }
    }

    record Binary(Operator operator, Expression left, Expression right) implements Expression {
        @Override
        public long evaluate(long[] variables) {
            return operator.apply(left.evaluate(variables), right.evaluate(variables));
        }
    }

    enum Operator {
        ADD { @Override long apply(long a, long b) { return a + b; } },
        SUBTRACT { @Override long apply(long a, long b) { return a - b; } },
        MULTIPLY { @Override long apply(long a, long b) { return a * b; } },
        MIX { @Override long apply(long a, long b) { return a ^ b >>> 3; } };

        abstract long apply(long a, long b);
    }

    static Expression generate(Random random, int depth) {
        if (depth == 0) {
            return random.nextBoolean() ? new Constant(random.nextInt(100)) : new Variable(random.nextInt(4));
        }
        Expression left = generate(random, depth - 1);
        Expression right = generate(random, depth - 1);
        return random.nextInt(6) == 0
                ? new Choice(generate(random, depth / 2), left, right)
                : new Binary(Operator.values()[random.nextInt(4)], left, right);
    }

    public static void main(String[] args) {
        Expression program = generate(new Random(1), 9);
        long[] variables = {1, 2, 3, 4};
        for (int round = Integer.parseInt(args[0]); round > 0; round--) {
            variables[round & 3] += program.evaluate(variables) + round;
        }
        System.out.println(variables[0]);
    }
}
