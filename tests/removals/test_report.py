import re

from markdown_it import MarkdownIt

from collectors.removals.parse.gates import Gate
from collectors.removals.readiness.verdict import assess
from dashboard.removals.report import markdown_report
from tests.removals.made import FLOWS, SCALERS
from tests.removals.test_verdict import calls, cluster


def rendered(evidence):
    return MarkdownIt().enable("table").render(markdown_report("prod", assess(evidence)))


def test_the_report_gives_the_verdict_the_callers_and_each_gates_command():
    html = rendered(cluster("4.12", activities=calls("kim", 0), gates=[Gate("ack-4.12-x", "")]))
    assert "<h1>Upgrade of prod to 4.13: blocked</h1>" in html
    assert "<td>kim</td>\n<td>person</td>" in html
    assert "<code>oc -n openshift-config patch configmap admin-acks" in html


def test_text_from_a_cluster_stays_text():
    user = "a|b\n# [x](http://example.com) <img src=x> `c` *d*"
    html = rendered(cluster("4.12", activities=calls(user, 0), not_upgradeable=user))
    assert "<td>a|b # [x](http://example.com) &lt;img src=x&gt; `c` *d*</td>" in html
    assert not any(tag in html for tag in ("<a ", "<img", "<code", "<em"))


def test_the_report_totals_each_api_and_all_of_them():
    html = rendered(cluster(activities=calls("kim", 0, 1) | calls("kim", 0, api=SCALERS)))
    totals = re.findall(r"<td[^>]*>(.*)</td>", html.partition("</table>")[0])
    assert totals == [
        str(FLOWS),
        "1",
        "1",
        "4",
        str(SCALERS),
        "1",
        "1",
        "2",
        "Total",
        "1",
        "1",
        "6",
    ]
