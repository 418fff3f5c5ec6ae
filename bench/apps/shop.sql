-- H2 fills and indexes three tables, then joins, groups, ranks and updates them.
CREATE TABLE customer (id INT PRIMARY KEY, name VARCHAR(40), region INT);
CREATE TABLE product (id INT PRIMARY KEY, title VARCHAR(40), price DECIMAL(10, 2));
CREATE TABLE sale (id INT PRIMARY KEY, customer INT REFERENCES customer, product INT, quantity INT, sold DATE);

INSERT INTO customer SELECT x, 'customer ' || MOD(x * 7919, 10007), MOD(x, 12) FROM SYSTEM_RANGE(1, 4000);
INSERT INTO product SELECT x, 'product ' || x, (100 + MOD(x * 37, 9900)) / 100.0 FROM SYSTEM_RANGE(1, 500);
INSERT INTO sale
  SELECT x, 1 + MOD(x * 7919, 4000), 1 + MOD(x * x, 499), 1 + MOD(x, 9),
    DATEADD(DAY, MOD(x * 13, 700), DATE '2022-01-01')
  FROM SYSTEM_RANGE(1, 40000 * COALESCE(@scale, 1));
CREATE INDEX ON sale (product, sold);

SELECT c.region, COUNT(*), SUM(s.quantity * p.price)
  FROM sale s JOIN customer c ON c.id = s.customer JOIN product p ON p.id = s.product
  GROUP BY c.region ORDER BY c.region;
SELECT * FROM (
  SELECT product, SUM(quantity) total, RANK() OVER (ORDER BY SUM(quantity) DESC) place FROM sale GROUP BY product
) WHERE place <= 5 ORDER BY place, product;
SELECT COUNT(*) FROM customer c
  WHERE name LIKE '%7%' AND (SELECT MAX(quantity) FROM sale WHERE customer = c.id AND sold > DATE '2023-01-01') > 7;

UPDATE sale SET quantity = quantity + 1 WHERE MOD(id, 3) = 0;
DELETE FROM sale WHERE quantity > 8;
SELECT EXTRACT(MONTH FROM sold) m, COUNT(DISTINCT customer), SUM(quantity) FROM sale GROUP BY m ORDER BY m;
