"""This lets an upload name the groups that may see its new snapshot."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("files", "0001_initial")]

    operations = [migrations.AddField("upload", "group_ids", models.JSONField(default=list))]
