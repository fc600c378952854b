"""The public Python names: joins the layers, and writes locks, policies and exports."""
