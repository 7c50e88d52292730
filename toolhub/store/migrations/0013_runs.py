from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("toolhub", "0012_repeats_and_search"),
    ]

    operations = []
