-- Each job whose driver ended with a code other than 0, from the log of the Dataproc agent.
WITH lines AS (
  SELECT
    timestamp AS logged,
    JSON_VALUE(resource.labels, '$.cluster_name') AS cluster_name,
    JSON_VALUE(resource.labels, '$.cluster_uuid') AS cluster_uuid,
    COALESCE(JSON_VALUE(json_payload, '$.message'), text_payload) AS line
  FROM {{.Table}}
  WHERE {{.Window}}
    AND resource.type = 'cloud_dataproc_cluster'
    AND ENDS_WITH(log_name, 'google.dataproc.agent')
),
exits AS (
  SELECT
    logged, cluster_name, cluster_uuid, line,
    NULLIF(REGEXP_EXTRACT(line, r"Job '([^']+)'"), '') AS job_id,
    SAFE_CAST(REGEXP_EXTRACT(line, r'(?:completed with exit code|driver_exit_code:) (-?\d+)') AS INT64) AS driver_exit_code
  FROM lines
)
SELECT logged AS timestamp, job_id, cluster_name, driver_exit_code, SUBSTR(line, 1, 500) AS msg
FROM exits
WHERE driver_exit_code != 0
-- The agent may report one job's end in several lines.
QUALIFY job_id IS NULL
  OR ROW_NUMBER() OVER (PARTITION BY cluster_uuid, job_id, driver_exit_code ORDER BY logged, line) = 1
ORDER BY logged DESC, job_id
