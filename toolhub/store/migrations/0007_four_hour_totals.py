from django.db import migrations

# The charts of a week read these, which are a quarter as many as the hours' totals.
_ADD_UP = """
    INSERT INTO toolhub_calltotal (span, tool, start, status, bucket, count, seconds, fastest, slowest)
    SELECT 14400, tool, start / 14400 * 14400, status, bucket,
        SUM(count), SUM(seconds), MIN(fastest), MAX(slowest)
    FROM toolhub_calltotal WHERE span = 3600
    GROUP BY tool, start / 14400 * 14400, status, bucket
"""


class Migration(migrations.Migration):
    dependencies = [
        ("toolhub", "0006_approval_reason"),
    ]

    operations = [
        migrations.RunSQL(_ADD_UP, "DELETE FROM toolhub_calltotal WHERE span = 14400"),
    ]
