"""The lines that end a run on the terminal."""

from typing import Any


def closing_lines(summary: dict[str, Any], output: str) -> str:
    rows = [
        (summary["records"], f"records, in {summary['clusters']:,} clusters"),
        (summary["candidate_pairs"], "pairs compared"),
        (summary["links"], "links"),
        (summary["possible_links"], "possible links, to review"),
    ]
    if summary["estimated_false_links"] is not None:
        lost = min(summary["estimated_lost_to_blocking"], summary["estimated_missed_links"])
        blocking = f", up to {lost:,.0f} by blocking" if lost >= 1 else ""
        among = f"of the {summary['linked_pairs']:,} pairs in clusters"
        rows += [
            (summary["estimated_false_links"], f"expected to be false, {among}"),
            (summary["estimated_missed_links"], f"expected to be missed{blocking}"),
        ]
    if increment := summary.get("increment"):
        rows.append((increment["arrived"], f"records arrived, and {increment['left']:,} left"))
    if changes := summary.get("cluster_changes"):
        rows.append(
            (changes["merges"], f"merges of earlier clusters, and {changes['splits']:,} splits")
        )
    for check in summary.get("checks", ()):
        rows.append(
            (check["failed"], f'of {check["checked"]:,} linked pairs fail "{check["name"]}"')
        )
    width = max(len(f"{figure:,.0f}") for figure, _ in rows)
    lines = [f"{figure:>{width},.0f} {text}" for figure, text in rows]
    lines += [f"Warning: {warning}" for warning in summary["warnings"]]
    lines.append(f"Written to {output} in {sum(summary['seconds'].values()):.1f} s.")
    return "\n".join([*lines, f"Open {output.rstrip('/')}/report.html."])
