"""KubeletConfigs: the findings, the pools, and the page that checks a pasted one."""
