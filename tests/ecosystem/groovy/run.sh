# title: Groovy 5 runs a script with traits, metaclasses and AST transformations
# needs: org.apache.groovy:groovy:5.1.3

java -cp "$JARS/*" groovy.ui.GroovyMain orders.groovy
