-- H2 follows routes recursively, merges, and works on strings, timestamps and views.
CREATE TABLE airport (code CHAR(4) PRIMARY KEY, city VARCHAR(30), altitude DOUBLE);
CREATE TABLE flight (
  id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, origin CHAR(4), target CHAR(4), leaves TIMESTAMP, seats SMALLINT
);
INSERT INTO airport SELECT LPAD(x, 4, '0'), 'city ' || MOD(x * 31, 173), SQRT(x) * 40 FROM SYSTEM_RANGE(0, 799);
INSERT INTO flight (origin, target, leaves, seats)
  SELECT LPAD(MOD(x * 7, 800), 4, '0'), LPAD(MOD(x * x + 3, 797), 4, '0'),
    DATEADD(MINUTE, x * 17, TIMESTAMP '2023-03-01 00:00:00'), 50 + MOD(x, 250)
  FROM SYSTEM_RANGE(1, 45000);
CREATE INDEX ON flight (origin, leaves);
CREATE VIEW busy AS SELECT origin, COUNT(*) n, AVG(seats) size FROM flight GROUP BY origin HAVING MAX(seats) > 260;

WITH RECURSIVE trip (place, legs) AS (
  SELECT CAST('0007' AS CHAR(4)), 0
  UNION ALL SELECT target, legs + 1 FROM trip JOIN flight ON origin = place WHERE legs < 2
) SELECT legs, COUNT(DISTINCT place) FROM trip GROUP BY legs ORDER BY legs;
SELECT UPPER(city), SUM(n), MAX(size) FROM airport LEFT JOIN busy ON origin = code
  GROUP BY city ORDER BY 2 DESC NULLS LAST, 1 LIMIT 5;
MERGE INTO airport a USING busy b ON a.code = b.origin WHEN MATCHED THEN UPDATE SET altitude = altitude + b.n;
SELECT CASE WHEN HOUR(leaves) < 12 THEN 'early' ELSE 'late' END part, COUNT(*), MEDIAN(seats)
  FROM flight WHERE target IN (SELECT code FROM airport WHERE altitude BETWEEN 300 AND 900) GROUP BY part ORDER BY part;
