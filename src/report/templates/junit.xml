<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="dtl" tests="{{ counts.passed + counts.failed + counts.pending + errors }}" failures="{{ counts.failed }}" errors="{{ errors }}">
{%- for suite in suites %}
  {%- set errors = 1 if suite.error else 0 %}
  <testsuite name="{{ suite.path }}" tests="{{ suite.cases | length + errors }}" failures="{{ suite.counts.failed }}" errors="{{ errors }}" skipped="{{ suite.counts.pending }}">
  {%- if suite.error %}
    <testcase classname="{{ suite.package }}" name="{{ suite.path }}" file="{{ suite.path }}">
      <error message="the table could not be run" type="error">{{ suite.error }}</error>
    </testcase>
  {%- endif %}
  {%- for case in suite.cases %}
    <testcase classname="{{ suite.package }}.{{ case.class }}" name="{{ case.name }}" file="{{ suite.path }}" line="{{ case.line }}"
    {%- if case.verdict == "passed" %}/>
    {%- else %}>
      {% if case.verdict == "failed" -%}
      <failure message="{{ case.message }}" type="failure">{{ case.detail }}</failure>
      {%- else -%}
      <skipped message="pending"/>
      {%- endif %}
    </testcase>
    {%- endif %}
  {%- endfor %}
  </testsuite>
{%- endfor %}
</testsuites>
