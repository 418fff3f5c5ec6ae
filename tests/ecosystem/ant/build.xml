<project default="all">
  <target name="all">
    <mkdir dir="classes"/>
    <javac srcdir="src" destdir="classes" includeantruntime="false"/>
    <jar destfile="greeting.jar" basedir="classes">
      <manifest><attribute name="Main-Class" value="Greeting"/></manifest>
    </jar>
    <java jar="greeting.jar" fork="true" failonerror="true" outputproperty="forked"><arg value="forked"/></java>
    <checksum file="classes/Greeting.class" algorithm="SHA-256" property="digest"/>
    <echo file="result.txt" message="${forked} ${digest}"/>
  </target>
</project>
