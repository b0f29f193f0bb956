- id: mybatis-text-substitution
  severity: high
  category: security
  language: mybatis
  skip_tests: true
  message:
    en: "`$1` pastes a value into the SQL as text, so whoever controls the value can change the query (SQL injection)."
    zh: "`$1` 会把值作为文本直接拼进 SQL，能控制该值的人就能改变语句含义（SQL 注入）。"
  fix: &fix
    en: "Bind it with `#{…}`, without quotes. For `LIKE` use `CONCAT('%', #{…}, '%')` or `<bind>`, and for `IN` use `<foreach>`."
    zh: "改用 `#{…}` 绑定参数，且不要加引号。`LIKE` 可用 `CONCAT('%', #{…}, '%')` 或 `<bind>`，`IN` 可用 `<foreach>`。"
  # Only where a value stands. A table, a column, a sort order or a clause cannot be bound.
  # Each place is matched backwards from the `${`, so that the finding is on its line.
  regex: &value-pasted |-
    (?xi)
    (?=\\?\$\{) (?! [^}]{0,100} \.(?:size|length)\s*\} ) (?:
        # in a string that is compared, listed or joined
        (?<= (?: [=<>(,|+] | &[lg]t; | \b(?:r?like|ilike|regexp|between|and|then|else|when) )
             [ \t\n]{0,400} N? (?: '[^'\s,()]{0,60} | "% ) )
      | (?<= (?:=|\blike) \s{0,400} " )
        # or alone, unless it is part of a name, or its last word says that it is SQL
      | (?! \\?\$\{ [^}]{0,100} (?: \}[.\w($] | (?: (?<![a-z]) | (?-i:(?=[A-Z])) )
              (?:sql|sub_?query|column|col|field|table|clause|condition|expr|expression)(?:s|_?name)?\s*\} ) )
        (?<= (?: (?<!:)= | < | (?<!-|->|</?[a-z][^<>]{0,200})> | &[lg]t; | \b(?:r?like|ilike|regexp|between)
               | \bbetween\s+\S{1,80}\s+and
               | \bin (?:\s*\( (?:[^()\s]{1,80}\s*,\s*){0,40} )?
               | \bvalues? \s*\( (?: (?:[^(),]|\([^()]{0,80}\)){1,400}, ){0,80}
               | '%'\s*(?:,|\|\||\+) | \b(?:find_in_set|locate)\s*\( | \binstr\s*\([\w.]{1,80},
               | \blimit (?:\s+[^\s,]{1,80}\s*,)? | \boffset )
             \s{0,400} )
    )
    \\? ( \$\{ \s* (?-i:(?!(?:\w+\.)*[A-Z][A-Z_\d]+\s*\})) [\w.\[\]]{1,100} \s* (?:,[^{}]{0,60})? \} )
  examples:
    bad:
      - <select id="a">select * from user where name = '${name}'</select>
      - <if test="id != null">and id = ${user.id}</if>
      - and title like '%${keyword}%'
      - and title like concat('%', ${keyword}, '%')
      - and kind = ${protocol}
      - "limit #{start}, ${Rows}"
      - and created &gt;= ${since}
      - <![CDATA[ and age < ${age} ]]>
      - delete from user where id in (${ids})
      - where id in <foreach collection="ids" item="id" open="(" separator="," close=")">${id}</foreach>
      - "insert into user (id, made, name) values (\n  #{id}, now(),\n  ${name})"
    good:
      - "select * from user where name = #{name}"
      - select ${columns} from ${table} order by ${sort} ${direction}
      - <when test="criterion.noValue">and ${criterion.condition}</when>
      - <if test="orderByClause != null">order by ${orderByClause}</if>
      - <where>${ew.sqlSegment}</where> ${params.dataScope}
      - select * from a join b on a.id = ${alias}.id where a.id in (${subSql})
      - "update user set ${field} = #{value}"
      - insert into user (${names}) select a as '${label}' from log_${month}
      - where state = ${@shop.State@PAID.code} and made > now() - interval '${days} day'
      - where a = ${otherColumn} and b = ${MAX_AGE}
      - having count(1) = ${labels.size}
      - <!-- where name = '${name}' -->
      - <sql id="s">kind = ${kind}</sql><include refid="s"><property name="kind" value="1"/></include>
      - <?xml version="1.0"?><beans><value>user = ${jdbc.user}</value></beans>

- id: mybatis-annotation-substitution
  severity: high
  category: security
  language: [java, kotlin]
  skip_tests: true
  message:
    en: "`${…}` pastes a value into the SQL as text, so whoever controls the value can change the query (SQL injection)."
    zh: "`${…}` 会把值作为文本直接拼进 SQL，能控制该值的人就能改变语句含义（SQL 注入）。"
  fix: *fix
  trigger: *value-pasted
  rule:
    kind: string_literal
    inside: {stopBy: end, kind: annotation, regex: '^@(\w+\.)*(Select|Insert|Update|Delete)\s*\('}
  examples:
    bad:
      - |
        interface A { @Select("select * from user where name = '${name}'") User find(String name); }
      - |
        interface A {
          @Delete({"delete from user",
                   "where id in (${ids})"})
          void drop(String ids);
        }
    good:
      - |
        interface A { @Select("select * from ${table} where id = #{id}") User find(String table, int id); }
      - |
        interface A { @Select({"select * from user where id = #{id}", "${tail}"}) User find(int id); }
      - |
        class A { @Value("url = ${shop.url}") String url; }
