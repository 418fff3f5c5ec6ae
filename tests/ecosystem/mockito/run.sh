# title: `mvn verify` runs tests with Mockito's inline mocks, and JaCoCo reports their coverage

mvn --batch-mode verify | tee /dev/stderr | grep -o -E 'Tests run: .*Skipped: [0-9]+|BUILD [A-Z]+'
sort target/site/jacoco/jacoco.csv
