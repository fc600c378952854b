version: 1
name: precision
description: Seven messages, enough to check precision, recall and F1 on paper.
labels: [Request_Agent, Office_Hours, VA_Capabilities, Report_Accident]
