# Generated from src/ by ./dev generate.
features:
  nodes:
    grants:
      clusterWide:
        - account: keyward-controller
          namespace: OWN-NAMESPACE
          rule:
            apiGroups:
              - coordination.k8s.io
            resources:
              - leases
            resourceNames:
              - keyward-controller
              - keyward-policy-probe-configmaps
              - keyward-policy-probe-identities
              - keyward-policy-probe-restarts
              - keyward-policy-probe-secrets
              - keyward-policy-probe-serviceaccounts
              - keyward-policy-probe-tokens
            verbs:
              - get
              - create
              - patch
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - ""
            resources:
              - events
            verbs:
              - create
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - ""
            resources:
              - nodes
            verbs:
              - list
              - watch
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - nodepullsecrets
            verbs:
              - list
              - watch
              - patch
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - nodepullsecrets/status
            verbs:
              - patch
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - nodedeliveries
            verbs:
              - list
              - watch
              - create
              - patch
              - delete
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - nodedeliveries/status
            verbs:
              - patch
        - account: keyward-controller
          namespace: OWN-NAMESPACE
          rule:
            apiGroups:
              - coordination.k8s.io
            resources:
              - leases
            verbs:
              - list
              - watch
        - account: keyward-controller
          namespace: OWN-NAMESPACE
          rule:
            apiGroups:
              - ""
            resources:
              - secrets
            resourceNames:
              - AGGREGATE-NAME
              - keyward-controller-key
            verbs:
              - get
              - list
              - watch
              - create
              - patch
              - delete
        - account: keyward-agent
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - nodedeliveries
            verbs:
              - list
              - watch
        - account: keyward-agent
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - nodedeliveries/status
            verbs:
              - patch
        - account: keyward-agent
          namespace: OWN-NAMESPACE
          rule:
            apiGroups:
              - coordination.k8s.io
            resources:
              - leases
            verbs:
              - create
              - patch
      scoped:
        - account: keyward-controller
          namespace: OWN-NAMESPACE
          rule:
            apiGroups:
              - coordination.k8s.io
            resources:
              - leases
            resourceNames:
              - keyward-controller
              - keyward-policy-probe-configmaps
              - keyward-policy-probe-identities
              - keyward-policy-probe-restarts
              - keyward-policy-probe-secrets
              - keyward-policy-probe-serviceaccounts
              - keyward-policy-probe-tokens
            verbs:
              - get
              - create
              - patch
        - account: keyward-controller
          namespace: SERVED-NAMESPACE
          rule:
            apiGroups:
              - ""
            resources:
              - events
            verbs:
              - create
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - ""
            resources:
              - nodes
            verbs:
              - list
              - watch
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - nodepullsecrets
            verbs:
              - list
              - watch
              - patch
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - nodepullsecrets/status
            verbs:
              - patch
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - nodedeliveries
            verbs:
              - list
              - watch
              - create
              - patch
              - delete
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - nodedeliveries/status
            verbs:
              - patch
        - account: keyward-controller
          namespace: OWN-NAMESPACE
          rule:
            apiGroups:
              - coordination.k8s.io
            resources:
              - leases
            verbs:
              - list
              - watch
        - account: keyward-controller
          namespace: OWN-NAMESPACE
          rule:
            apiGroups:
              - ""
            resources:
              - secrets
            resourceNames:
              - AGGREGATE-NAME
              - keyward-controller-key
            verbs:
              - get
              - list
              - watch
              - create
              - patch
              - delete
        - account: keyward-agent
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - nodedeliveries
            verbs:
              - list
              - watch
        - account: keyward-agent
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - nodedeliveries/status
            verbs:
              - patch
        - account: keyward-agent
          namespace: OWN-NAMESPACE
          rule:
            apiGroups:
              - coordination.k8s.io
            resources:
              - leases
            verbs:
              - create
              - patch
    policies:
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: secrets.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - "*"
                resources:
                  - secrets
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
              - apiGroups:
                  - coordination.k8s.io
                apiVersions:
                  - "*"
                resources:
                  - leases
                operations:
                  - CREATE
                resourceNames:
                  - keyward-policy-probe-secrets
          matchConditions:
            - name: caller
              expression: |-
                request.userInfo.username == "system:serviceaccount:OWN-NAMESPACE:keyward-controller" ||
                (request.userInfo.username.startsWith('system:serviceaccount:') && size(request.userInfo.username.split(':')) == 4 &&
                (authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() ||
                (request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed())))
            - name: not-routine
              expression: |-
                !(request.operation == 'UPDATE' &&
                oldObject.metadata.?labels[?"keyward.dev/role"].orValue('') == 'copy' &&
                oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward" &&
                object.metadata.?labels == oldObject.metadata.?labels &&
                object.metadata.?finalizers == oldObject.metadata.?finalizers &&
                object.metadata.?labels[?"owner"].orValue('') != 'helm' &&
                request.name != "keyward-dry-run" &&
                !(object.?type.orValue('') in ["kubernetes.io/service-account-token","bootstrap.kubernetes.io/token","helm.sh/release.v1"]) &&
                authorizer.group('').resource('secrets').namespace(request.namespace).name((object == null ? oldObject : object).metadata.name).check('patch').allowed())
          variables:
            - name: actedAs
              expression: authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() && !authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name('*:*').check('impersonate').allowed()
            - name: grantedAbroad
              expression: request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed() && !authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name('*:*').check('obey').allowed()
            - name: spared
              expression: '!(request.userInfo.username == "system:serviceaccount:OWN-NAMESPACE:keyward-controller") && (!(variables.actedAs || variables.grantedAbroad))'
            - name: named
              expression: "authorizer.group('').resource('secrets').namespace(request.namespace).name((object == null ? oldObject : object).metadata.name).check('patch').allowed()"
            - name: adoption
              expression: object.metadata.?annotations[?"keyward.dev/adopted-from"].orValue('').split(' ')
            - name: takenOver
              expression: |-
                object != null && !(oldObject == null || oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward") && object.metadata.?labels[?"keyward.dev/role"].orValue('') == 'copy' &&
                size(variables.adoption) == 2 && variables.adoption[1].contains('/') &&
                variables.adoption[1] != request.namespace + '/' + request.name && (
                variables.adoption[0] == 'reflector' ? oldObject.metadata.?annotations[?"reflector.v1.k8s.emberstack.com/reflects"].orValue('').trim() == variables.adoption[1] :
                variables.adoption[0] == 'kubed' ? oldObject.metadata.?annotations[?"kubed.appscode.com/origin"].orValue('').replace(' ', '').contains('"namespace":"' + variables.adoption[1].split('/')[0] + '"') && oldObject.metadata.?annotations[?"kubed.appscode.com/origin"].orValue('').replace(' ', '').contains('"name":"' + variables.adoption[1].split('/')[1] + '"') :
                variables.adoption[0] == 'replicator' && ("replicator.v1.mittwald.de/replicate-from" in oldObject.metadata.?annotations.orValue({})
                ? oldObject.metadata.?annotations[?"replicator.v1.mittwald.de/replicate-from"].orValue('').trim() == variables.adoption[1]
                : oldObject.metadata.?annotations[?"replicator.v1.mittwald.de/replicated-at"].orValue('') != '' && variables.adoption[1].endsWith('/' + request.name))) &&
                authorizer.group("keyward.dev").resource("targets").subresource("secrets").namespace(request.namespace).name(request.name + ' ' + object.metadata.?annotations[?"keyward.dev/adopted-from"].orValue('')).check("adopt").allowed()
            - name: isBundle
              expression: oldObject != null && oldObject.metadata.?labels[?"keyward.dev/role"].orValue('') == 'bundle'
            - name: addedOwners
              expression: object.metadata.?ownerReferences.orValue([]).filter(owner, !(owner in oldObject.metadata.?ownerReferences.orValue([])))
            - name: ownerIsGranted
              expression: authorizer.group("keyward.dev").resource("owners").namespace(request.namespace).name(object.metadata.name + ' ' + variables.addedOwners[0].apiVersion + ' ' + variables.addedOwners[0].kind + ' ' + variables.addedOwners[0].name).check('assign').allowed() && authorizer.group("keyward.dev").resource("owners").namespace(request.namespace).name(object.metadata.name + ' ' + variables.addedOwners[0].uid).check('assign').allowed()
            - name: hasGrantedOwner
              expression: authorizer.group("keyward.dev").resource("owners").namespace(request.namespace).name(object.metadata.name + ' ' + oldObject.metadata.?annotations[?"keyward.dev/owner-uid"].orValue('')).check('assign').allowed() && !authorizer.group("keyward.dev").resource("owners").namespace(request.namespace).name(object.metadata.name + ' ' + '').check('assign').allowed()
            - name: choice
              expression: dyn(object).metadata.?selfLink.orValue(object.metadata.?annotations[?"keyward.dev/chosen-by"].orValue(''))
            - name: choiceIsGranted
              expression: "variables.choice.startsWith('write where ') && authorizer.group(\"keyward.dev\").resource(\"targets\").subresource(variables.named ? 'secrets' : 'identities').namespace(request.namespace).name(request.name).check(variables.choice).allowed()"
            - name: words
              expression: variables.choice.split(' ').map(word, word.split(':'))
            - name: labels
              expression: namespaceObject.metadata.?labels.orValue({})
            - name: matched
              expression: |-
                variables.choiceIsGranted && namespaceObject.metadata.?annotations[?"keyward.dev/exclude"].orValue('') != 'true' && !variables.words.exists(word, word[0] == 'exclude' && request.namespace.matches('^' + word[1].replace('?', '.').replace('*', '.*') + '$')) &&
                (variables.words.exists(word, word[0] == 'pattern' && request.namespace.matches('^' + word[1].replace('?', '.').replace('*', '.*') + '$')) || (['selector'] in variables.words && variables.words.all(word, word[0] != 'label' ||
                (word[1] in variables.labels && (!word[2].endsWith('In') || variables.labels[word[1]] in word[3].split(','))) == (word[2] in ['In', 'Exists']))))
            - name: confined
              expression: "authorizer.group(\"keyward.dev\").resource(\"targets\").subresource(variables.named ? 'secrets' : 'identities').namespace('').name(request.name).check(\"confine\").allowed()"
            - name: listed
              expression: "authorizer.group(\"keyward.dev\").resource(\"targets\").subresource(variables.named ? 'secrets' : 'identities').namespace(request.namespace).name(request.name).check(\"write\").allowed() || authorizer.group(\"keyward.dev\").resource(\"targets\").subresource(variables.named ? 'secrets' : 'identities').namespace(request.namespace).name(request.name).check(\"write in \" + request.namespace).allowed()"
            - name: onTarget
              expression: |-
                (oldObject != null && (oldObject == null || oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward") ||
                (request.dryRun && request.name == "keyward-policy-probe")) ||
                variables.matched || !variables.confined || variables.listed
          validations:
            - expression: |-
                (object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "secrets.OWN-NAMESPACE.keyward.dev") ||
                variables.spared
              message: secrets.OWN-NAMESPACE.keyward.dev is in force
            - expression: |-
                (object == null || object.?type.orValue('') != "kubernetes.io/service-account-token") ||
                variables.spared
              message: Keyward may not write a service-account-token Secret
              reason: Forbidden
            - expression: |-
                (object == null || !(object.?type.orValue('') in ["bootstrap.kubernetes.io/token","helm.sh/release.v1"])) ||
                variables.spared
              message: Keyward may not write a bootstrap token or a Helm release
              reason: Forbidden
            - expression: |-
                (oldObject == null || oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward" || variables.takenOver) ||
                variables.spared
              message: Keyward may not change or delete a Secret that is not its own
              reason: Forbidden
            - expression: |-
                (object == null || oldObject == null || object.metadata.?labels[?"keyward.dev/role"].orValue('') == oldObject.metadata.?labels[?"keyward.dev/role"].orValue('') || variables.takenOver) ||
                variables.spared
              message: Keyward may not change what one of its Secrets is for
              reason: Forbidden
            - expression: |-
                (request.dryRun || request.name != "keyward-dry-run") ||
                variables.spared
              message: the name keyward-dry-run is only for dry runs
              reason: Forbidden
            - expression: |-
                (object == null || object.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward") ||
                variables.spared
              message: Keyward must label its Secrets app.kubernetes.io/managed-by=keyward
              reason: Forbidden
            - expression: |-
                (!variables.isBundle || (object != null && oldObject.?data.orValue({}).all(key, (key == 'talosconfig' && object.metadata.name.endsWith('-talosconfig')) || object.?data[?key] == oldObject.data[?key]))) ||
                variables.spared
              message: Keyward may not delete or overwrite a bundle
              reason: Forbidden
            - expression: |-
                (!variables.isBundle || object == null || (object.metadata.?labels == oldObject.metadata.?labels &&
                object.metadata.?finalizers == oldObject.metadata.?finalizers &&
                object.?immutable == oldObject.?immutable &&
                object.metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/") && key != "keyward.dev/owner") || oldObject.metadata.?annotations[?key] == object.metadata.?annotations[?key]) &&
                oldObject.metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/") && key != "keyward.dev/owner") || object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key]))) ||
                variables.spared
              message: Keyward may change only its own notes on a bundle's Secret
              reason: Forbidden
            - expression: |-
                (!variables.isBundle || object == null ||
                (object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences && object.metadata.?annotations[?"keyward.dev/owner-uid"].orValue('') == oldObject.metadata.?annotations[?"keyward.dev/owner-uid"].orValue('')) ||
                (!variables.hasGrantedOwner && (size(variables.addedOwners) == 0
                ? size(object.metadata.?ownerReferences.orValue([])) == 0 || oldObject.metadata.?ownerReferences.orValue([]).all(owner, owner in object.metadata.?ownerReferences.orValue([]))
                : size(variables.addedOwners) == 1 && variables.ownerIsGranted))) ||
                variables.spared
              message: Keyward may give a bundle's Secret only the owner that keyward rbac has granted for it
              reason: Forbidden
            - expression: |-
                (object == null || object.metadata.?labels[?"owner"].orValue('') != 'helm') ||
                variables.spared
              message: Keyward may not label a Secret as a Helm release
              reason: Forbidden
            - expression: |-
                (object == null || object.metadata.?finalizers.orValue([]).all(name, oldObject != null && name in oldObject.metadata.?finalizers.orValue([]))) ||
                variables.spared
              message: Keyward may not add a finalizer to a Secret
              reason: Forbidden
            - expression: |-
                ((object == null ? oldObject : object).metadata.?labels[?"keyward.dev/role"].orValue('') == 'identity' || variables.named) ||
                variables.spared
              message: without a grant by name, Keyward may write only pull Secrets that are marked as identities
              reason: Forbidden
            - expression: |-
                (variables.onTarget || variables.choiceIsGranted) ||
                variables.spared
              message: keyward rbac has not granted this write for this namespace
              reason: Forbidden
            - expression: |-
                (variables.onTarget) ||
                variables.spared
              message: the selector and the patterns that were granted do not choose this namespace
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: secrets.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: secrets.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: objects.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - "*"
                resources:
                  - secrets
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
                resourceNames:
                  - keyward-policy-probe
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - "*"
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
            excludeResourceRules:
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - nodedeliveries
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - revisionreviews
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
          matchConditions:
            - name: caller
              expression: request.userInfo.username in ["system:serviceaccount:OWN-NAMESPACE:keyward-controller"]
            - name: group-or-probe
              expression: request.resource.group != '' || (object != null && object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') == "objects.OWN-NAMESPACE.keyward.dev")
          validations:
            - expression: object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "objects.OWN-NAMESPACE.keyward.dev"
              message: objects.OWN-NAMESPACE.keyward.dev is in force
            - expression: request.operation == 'UPDATE' && dyn(object).?spec == dyn(oldObject).?spec
              message: Keyward may not write the spec of an object, nor delete one
              reason: Forbidden
            - expression: |-
                object.metadata.?labels == oldObject.metadata.?labels &&
                object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
                object.metadata.?generateName == oldObject.metadata.?generateName &&
                object.metadata.?finalizers.orValue([]).filter(name, name != "keyward.dev/cleanup") == oldObject.metadata.?finalizers.orValue([]).filter(name, name != "keyward.dev/cleanup") &&
                object.metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/") && key != "keyward.dev/approve") || oldObject.metadata.?annotations[?key] == object.metadata.?annotations[?key]) &&
                oldObject.metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/") && key != "keyward.dev/approve") || object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key])
              message: Keyward may change only its own finalizer and annotations on an object, and never keyward.dev/approve
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: objects.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: objects.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: nodedeliveries.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - nodedeliveries
                  - nodedeliveries/status
                operations:
                  - CREATE
                  - UPDATE
          matchConditions:
            - name: not-routine
              expression: "!(request.operation == 'UPDATE' && (request.userInfo.username != \"system:serviceaccount:OWN-NAMESPACE:keyward-agent\" || request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([]) == [object.metadata.name]))"
          validations:
            - expression: object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "nodedeliveries.OWN-NAMESPACE.keyward.dev"
              message: nodedeliveries.OWN-NAMESPACE.keyward.dev is in force
            - expression: request.userInfo.username != "system:serviceaccount:OWN-NAMESPACE:keyward-agent" || request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([]) == [object.metadata.name]
              message: an agent may write only the NodeDelivery of the node that its pod runs on
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: nodedeliveries.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: nodedeliveries.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: leases.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            namespaceSelector:
              matchLabels:
                kubernetes.io/metadata.name: OWN-NAMESPACE
            resourceRules:
              - apiGroups:
                  - coordination.k8s.io
                apiVersions:
                  - "*"
                resources:
                  - leases
                operations:
                  - CREATE
                  - UPDATE
          matchConditions:
            - name: caller
              expression: request.userInfo.username in ["system:serviceaccount:OWN-NAMESPACE:keyward-agent"]
          validations:
            - expression: object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "leases.OWN-NAMESPACE.keyward.dev"
              message: leases.OWN-NAMESPACE.keyward.dev is in force
            - expression: request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([]).exists(node, object.metadata.name == "keyward-agent." + node)
              message: an agent may write only the Lease of the node that its pod runs on
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: leases.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: leases.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: nodes.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Ignore
          paramKind:
            apiVersion: keyward.dev/v1alpha1
            kind: NodePullSecret
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - "*"
                resources:
                  - nodes
                  - nodes/status
                operations:
                  - UPDATE
          matchConditions:
            - name: caller
              expression: "'system:nodes' in request.userInfo.groups && object.metadata.?labels.orValue({}) != oldObject.metadata.?labels.orValue({})"
          variables:
            - name: before
              expression: oldObject.metadata.?labels.orValue({})
            - name: after
              expression: object.metadata.?labels.orValue({})
          validations:
            - expression: object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "nodes.OWN-NAMESPACE.keyward.dev"
              message: nodes.OWN-NAMESPACE.keyward.dev is in force
            - expression: |-
                !(params.spec.nodeSelector.?matchLabels.orValue({}).all(key, key in variables.after && variables.after[key] == params.spec.nodeSelector.matchLabels[key]) &&
                params.spec.nodeSelector.?matchExpressions.orValue([]).all(term,
                (term.key in variables.after && (!term.operator.endsWith('In') || variables.after[term.key] in term.values)) == (term.operator in ['In', 'Exists']))) ||
                (params.spec.nodeSelector.?matchLabels.orValue({}).all(key, key in variables.before && variables.before[key] == params.spec.nodeSelector.matchLabels[key]) &&
                params.spec.nodeSelector.?matchExpressions.orValue([]).all(term,
                (term.key in variables.before && (!term.operator.endsWith('In') || variables.before[term.key] in term.values)) == (term.operator in ['In', 'Exists'])))
              message: a kubelet may not change its labels so as to join a NodePullSecret; have an administrator label the node
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: nodes.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: nodes.OWN-NAMESPACE.keyward.dev
          paramRef:
            selector: {}
            parameterNotFoundAction: Allow
          validationActions:
            - Deny
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: pool-authors.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - nodepullsecrets
                operations:
                  - CREATE
                  - UPDATE
          variables:
            - name: spec
              expression: dyn(object).spec
            - name: widens
              expression: |-
                {"spec.nodeSelector": oldObject == null || (dyn(object).spec.?nodeSelector != dyn(oldObject).spec.?nodeSelector && !(!dyn(object).spec.?nodeSelector.hasValue() || (dyn(oldObject).spec.?nodeSelector.hasValue() && dyn(oldObject).spec.?nodeSelector.?matchLabels.orValue({}).all(key, dyn(object).spec.?nodeSelector.?matchLabels[?key] == dyn(oldObject).spec.?nodeSelector.?matchLabels[?key]) && dyn(oldObject).spec.?nodeSelector.?matchExpressions.orValue([]).all(entry, entry in dyn(dyn(object).spec.?nodeSelector.?matchExpressions.orValue([])))))),
                "spec.sources": oldObject == null || (dyn(object).spec.?sources != dyn(oldObject).spec.?sources && !(dyn(oldObject).spec.?sources.orValue([]).map(one, one[?'namespace'].orValue('') + '/' + one.name + ' ').join().startsWith(dyn(object).spec.?sources.orValue([]).map(one, one[?'namespace'].orValue('') + '/' + one.name + ' ').join()))),
                "spec.delivery": oldObject == null || (dyn(object).spec.?delivery != dyn(oldObject).spec.?delivery && !(dyn(object).spec.?delivery.value() == 'Sealed')),
                "spec.outputs": oldObject == null || (dyn(object).spec.?outputs != dyn(oldObject).spec.?outputs && !(dyn(object).spec.?outputs.orValue([]).all(entry, entry in dyn(dyn(oldObject).spec.?outputs.orValue([]))))),
                "spec.image": oldObject == null || (dyn(object).spec.?image != dyn(oldObject).spec.?image && !(!dyn(object).spec.?image.hasValue())),
                "spec.check": oldObject == null || (dyn(object).spec.?check != dyn(oldObject).spec.?check && !(dyn(object).spec.?check.?images.orValue([]).all(entry, entry in dyn(dyn(oldObject).spec.?check.?images.orValue([]))))),
                "spec.suspend": oldObject == null || (dyn(object).spec.?suspend != dyn(oldObject).spec.?suspend && !(dyn(object).spec.?suspend.orValue(false) || !dyn(oldObject).spec.?suspend.orValue(false)))}
            - name: fields0
              expression: '["spec.sources","spec.nodeSelector","spec.delivery","spec.outputs","spec.image","spec.check","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces0
              expression: variables.spec.sources.map(source, source['namespace'])
            - name: names0
              expression: variables.spec.sources.map(source, source.name)
            - name: count0
              expression: "true && size(variables.fields0) > 0 ? 1 * size(variables.names0) : 0"
            - name: fields1
              expression: '["spec.image","spec.nodeSelector","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces1
              expression: "['']"
            - name: names1
              expression: "has(variables.spec.image) ? [''] : []"
            - name: count1
              expression: "true && size(variables.fields1) > 0 ? 1 * size(variables.names1) * size(variables.namespaces1) : 0"
            - name: allowance
              expression: "[variables.count0, variables.count1].sum() <= 24 ? 24 : 24 / size([variables.count0, variables.count1].filter(count, count > 0))"
            - name: where0
              expression: "1 * size(variables.names0) <= variables.allowance ? variables.namespaces0 : [variables.namespaces0.all(one, one == variables.namespaces0[0]) ? variables.namespaces0[0] : '']"
            - name: which0
              expression: "1 * size(variables.names0) <= variables.allowance ? variables.names0 : ['']"
            - name: questions0
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count0 > 0 && slot < 1 * size(variables.which0))
                .map(slot, {"verb": ["get"][slot % 1], "scope": string(variables.where0[slot / 1]), "name": string(variables.which0[slot / 1 % size(variables.which0)])})
                .map(q, {"group": "", "resource": string('secrets'), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields0[0] + ": you may deliver only a source that you may get; you lack " + q.verb + ' on ' + ('secrets') + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.which0) < variables.count0 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where1
              expression: "1 * size(variables.namespaces1) <= variables.allowance ? variables.namespaces1 : ['']"
            - name: which1
              expression: "1 * size(variables.where1) * size(variables.names1) <= variables.allowance ? variables.names1 : ['']"
            - name: questions1
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count1 > 0 && slot < 1 * size(variables.where1) * size(variables.which1))
                .map(slot, {"verb": ["patch"][slot % 1], "scope": string(variables.where1[slot / 1 / size(variables.which1)]), "name": string(variables.which1[slot / 1 % size(variables.which1)])})
                .map(q, {"group": "", "resource": string('nodes'), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields1[0] + ": only someone who may patch every node can choose an OS image; you lack " + q.verb + ' on ' + ('nodes') + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where1) * size(variables.which1) < variables.count1 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: questions
              expression: variables.questions0 + variables.questions1
          validations:
            - expression: object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "pool-authors.OWN-NAMESPACE.keyward.dev"
              message: pool-authors.OWN-NAMESPACE.keyward.dev is in force
            - expression: size(variables.questions) <= 0 || [variables.questions[0]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?0].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 1 || [variables.questions[1]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?1].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 2 || [variables.questions[2]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?2].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 3 || [variables.questions[3]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?3].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 4 || [variables.questions[4]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?4].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 5 || [variables.questions[5]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?5].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 6 || [variables.questions[6]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?6].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 7 || [variables.questions[7]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?7].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 8 || [variables.questions[8]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?8].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 9 || [variables.questions[9]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?9].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 10 || [variables.questions[10]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?10].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 11 || [variables.questions[11]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?11].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 12 || [variables.questions[12]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?12].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 13 || [variables.questions[13]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?13].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 14 || [variables.questions[14]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?14].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 15 || [variables.questions[15]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?15].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 16 || [variables.questions[16]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?16].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 17 || [variables.questions[17]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?17].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 18 || [variables.questions[18]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?18].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 19 || [variables.questions[19]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?19].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 20 || [variables.questions[20]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?20].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 21 || [variables.questions[21]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?21].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 22 || [variables.questions[22]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?22].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 23 || [variables.questions[23]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?23].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: pool-authors.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: pool-authors.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
    mutatingPolicies: []
    objects:
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: Role
        metadata:
          name: keyward-lease-reader
          namespace: OWN-NAMESPACE
          labels:
            app.kubernetes.io/name: keyward
        rules:
          - apiGroups:
              - coordination.k8s.io
            resources:
              - leases
            resourceNames:
              - keyward-controller
            verbs:
              - get
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata:
          name: keyward-lease-reader
          namespace: OWN-NAMESPACE
          labels:
            app.kubernetes.io/name: keyward
        roleRef:
          apiGroup: rbac.authorization.k8s.io
          kind: Role
          name: keyward-lease-reader
        subjects:
          - apiGroup: rbac.authorization.k8s.io
            kind: Group
            name: system:authenticated
      - apiVersion: flowcontrol.apiserver.k8s.io/v1
        kind: FlowSchema
        metadata:
          name: leader-election.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          priorityLevelConfiguration:
            name: leader-election
          matchingPrecedence: 200
          distinguisherMethod:
            type: ByUser
          rules:
            - subjects:
                - kind: ServiceAccount
                  serviceAccount:
                    namespace: OWN-NAMESPACE
                    name: keyward-controller
              resourceRules:
                - apiGroups:
                    - coordination.k8s.io
                  resources:
                    - leases
                  namespaces:
                    - OWN-NAMESPACE
                  verbs:
                    - get
                    - patch
    crds:
      - crds/nodepullsecrets.yaml
      - crds/nodedeliveries.yaml
    grantPrefixes:
      - "keyward:OWN-NAMESPACE:nodepullsecret:"
    uninstallRules:
      clusterWide:
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - clusterrolebindings
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - rolebindings
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - clusterroles
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - roles
          verbs:
            - list
      scoped:
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - rolebindings
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - roles
          verbs:
            - list
    aggregatedRoles: []
  workloads:
    grants:
      clusterWide:
        - account: keyward-controller
          namespace: OWN-NAMESPACE
          rule:
            apiGroups:
              - coordination.k8s.io
            resources:
              - leases
            resourceNames:
              - keyward-controller
              - keyward-policy-probe-configmaps
              - keyward-policy-probe-identities
              - keyward-policy-probe-restarts
              - keyward-policy-probe-secrets
              - keyward-policy-probe-serviceaccounts
              - keyward-policy-probe-tokens
            verbs:
              - get
              - create
              - patch
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - ""
            resources:
              - events
            verbs:
              - create
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - workloadpullsecrets
            verbs:
              - list
              - watch
              - patch
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - workloadpullsecrets/status
            verbs:
              - patch
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - ""
            resources:
              - namespaces
            verbs:
              - list
              - watch
        - account: keyward-controller
          namespace: OWN-NAMESPACE
          rule:
            apiGroups:
              - ""
            resources:
              - secrets
            resourceNames:
              - keyward-controller-key
            verbs:
              - get
              - create
              - patch
      scoped:
        - account: keyward-controller
          namespace: OWN-NAMESPACE
          rule:
            apiGroups:
              - coordination.k8s.io
            resources:
              - leases
            resourceNames:
              - keyward-controller
              - keyward-policy-probe-configmaps
              - keyward-policy-probe-identities
              - keyward-policy-probe-restarts
              - keyward-policy-probe-secrets
              - keyward-policy-probe-serviceaccounts
              - keyward-policy-probe-tokens
            verbs:
              - get
              - create
              - patch
        - account: keyward-controller
          namespace: SERVED-NAMESPACE
          rule:
            apiGroups:
              - ""
            resources:
              - events
            verbs:
              - create
        - account: keyward-controller
          namespace: SERVED-NAMESPACE
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - workloadpullsecrets
            verbs:
              - list
              - watch
              - patch
        - account: keyward-controller
          namespace: SERVED-NAMESPACE
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - workloadpullsecrets/status
            verbs:
              - patch
        - account: keyward-controller
          namespace: OWN-NAMESPACE
          rule:
            apiGroups:
              - ""
            resources:
              - secrets
            resourceNames:
              - keyward-controller-key
            verbs:
              - get
              - create
              - patch
    policies:
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: secrets.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - "*"
                resources:
                  - secrets
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
              - apiGroups:
                  - coordination.k8s.io
                apiVersions:
                  - "*"
                resources:
                  - leases
                operations:
                  - CREATE
                resourceNames:
                  - keyward-policy-probe-secrets
          matchConditions:
            - name: caller
              expression: |-
                request.userInfo.username == "system:serviceaccount:OWN-NAMESPACE:keyward-controller" ||
                (request.userInfo.username.startsWith('system:serviceaccount:') && size(request.userInfo.username.split(':')) == 4 &&
                (authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() ||
                (request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed())))
            - name: not-routine
              expression: |-
                !(request.operation == 'UPDATE' &&
                oldObject.metadata.?labels[?"keyward.dev/role"].orValue('') == 'copy' &&
                oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward" &&
                object.metadata.?labels == oldObject.metadata.?labels &&
                object.metadata.?finalizers == oldObject.metadata.?finalizers &&
                object.metadata.?labels[?"owner"].orValue('') != 'helm' &&
                request.name != "keyward-dry-run" &&
                !(object.?type.orValue('') in ["kubernetes.io/service-account-token","bootstrap.kubernetes.io/token","helm.sh/release.v1"]) &&
                authorizer.group('').resource('secrets').namespace(request.namespace).name((object == null ? oldObject : object).metadata.name).check('patch').allowed())
          variables:
            - name: actedAs
              expression: authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() && !authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name('*:*').check('impersonate').allowed()
            - name: grantedAbroad
              expression: request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed() && !authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name('*:*').check('obey').allowed()
            - name: spared
              expression: '!(request.userInfo.username == "system:serviceaccount:OWN-NAMESPACE:keyward-controller") && (!(variables.actedAs || variables.grantedAbroad))'
            - name: named
              expression: "authorizer.group('').resource('secrets').namespace(request.namespace).name((object == null ? oldObject : object).metadata.name).check('patch').allowed()"
            - name: adoption
              expression: object.metadata.?annotations[?"keyward.dev/adopted-from"].orValue('').split(' ')
            - name: takenOver
              expression: |-
                object != null && !(oldObject == null || oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward") && object.metadata.?labels[?"keyward.dev/role"].orValue('') == 'copy' &&
                size(variables.adoption) == 2 && variables.adoption[1].contains('/') &&
                variables.adoption[1] != request.namespace + '/' + request.name && (
                variables.adoption[0] == 'reflector' ? oldObject.metadata.?annotations[?"reflector.v1.k8s.emberstack.com/reflects"].orValue('').trim() == variables.adoption[1] :
                variables.adoption[0] == 'kubed' ? oldObject.metadata.?annotations[?"kubed.appscode.com/origin"].orValue('').replace(' ', '').contains('"namespace":"' + variables.adoption[1].split('/')[0] + '"') && oldObject.metadata.?annotations[?"kubed.appscode.com/origin"].orValue('').replace(' ', '').contains('"name":"' + variables.adoption[1].split('/')[1] + '"') :
                variables.adoption[0] == 'replicator' && ("replicator.v1.mittwald.de/replicate-from" in oldObject.metadata.?annotations.orValue({})
                ? oldObject.metadata.?annotations[?"replicator.v1.mittwald.de/replicate-from"].orValue('').trim() == variables.adoption[1]
                : oldObject.metadata.?annotations[?"replicator.v1.mittwald.de/replicated-at"].orValue('') != '' && variables.adoption[1].endsWith('/' + request.name))) &&
                authorizer.group("keyward.dev").resource("targets").subresource("secrets").namespace(request.namespace).name(request.name + ' ' + object.metadata.?annotations[?"keyward.dev/adopted-from"].orValue('')).check("adopt").allowed()
            - name: isBundle
              expression: oldObject != null && oldObject.metadata.?labels[?"keyward.dev/role"].orValue('') == 'bundle'
            - name: addedOwners
              expression: object.metadata.?ownerReferences.orValue([]).filter(owner, !(owner in oldObject.metadata.?ownerReferences.orValue([])))
            - name: ownerIsGranted
              expression: authorizer.group("keyward.dev").resource("owners").namespace(request.namespace).name(object.metadata.name + ' ' + variables.addedOwners[0].apiVersion + ' ' + variables.addedOwners[0].kind + ' ' + variables.addedOwners[0].name).check('assign').allowed() && authorizer.group("keyward.dev").resource("owners").namespace(request.namespace).name(object.metadata.name + ' ' + variables.addedOwners[0].uid).check('assign').allowed()
            - name: hasGrantedOwner
              expression: authorizer.group("keyward.dev").resource("owners").namespace(request.namespace).name(object.metadata.name + ' ' + oldObject.metadata.?annotations[?"keyward.dev/owner-uid"].orValue('')).check('assign').allowed() && !authorizer.group("keyward.dev").resource("owners").namespace(request.namespace).name(object.metadata.name + ' ' + '').check('assign').allowed()
            - name: choice
              expression: dyn(object).metadata.?selfLink.orValue(object.metadata.?annotations[?"keyward.dev/chosen-by"].orValue(''))
            - name: choiceIsGranted
              expression: "variables.choice.startsWith('write where ') && authorizer.group(\"keyward.dev\").resource(\"targets\").subresource(variables.named ? 'secrets' : 'identities').namespace(request.namespace).name(request.name).check(variables.choice).allowed()"
            - name: words
              expression: variables.choice.split(' ').map(word, word.split(':'))
            - name: labels
              expression: namespaceObject.metadata.?labels.orValue({})
            - name: matched
              expression: |-
                variables.choiceIsGranted && namespaceObject.metadata.?annotations[?"keyward.dev/exclude"].orValue('') != 'true' && !variables.words.exists(word, word[0] == 'exclude' && request.namespace.matches('^' + word[1].replace('?', '.').replace('*', '.*') + '$')) &&
                (variables.words.exists(word, word[0] == 'pattern' && request.namespace.matches('^' + word[1].replace('?', '.').replace('*', '.*') + '$')) || (['selector'] in variables.words && variables.words.all(word, word[0] != 'label' ||
                (word[1] in variables.labels && (!word[2].endsWith('In') || variables.labels[word[1]] in word[3].split(','))) == (word[2] in ['In', 'Exists']))))
            - name: confined
              expression: "authorizer.group(\"keyward.dev\").resource(\"targets\").subresource(variables.named ? 'secrets' : 'identities').namespace('').name(request.name).check(\"confine\").allowed()"
            - name: listed
              expression: "authorizer.group(\"keyward.dev\").resource(\"targets\").subresource(variables.named ? 'secrets' : 'identities').namespace(request.namespace).name(request.name).check(\"write\").allowed() || authorizer.group(\"keyward.dev\").resource(\"targets\").subresource(variables.named ? 'secrets' : 'identities').namespace(request.namespace).name(request.name).check(\"write in \" + request.namespace).allowed()"
            - name: onTarget
              expression: |-
                (oldObject != null && (oldObject == null || oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward") ||
                (request.dryRun && request.name == "keyward-policy-probe")) ||
                variables.matched || !variables.confined || variables.listed
          validations:
            - expression: |-
                (object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "secrets.OWN-NAMESPACE.keyward.dev") ||
                variables.spared
              message: secrets.OWN-NAMESPACE.keyward.dev is in force
            - expression: |-
                (object == null || object.?type.orValue('') != "kubernetes.io/service-account-token") ||
                variables.spared
              message: Keyward may not write a service-account-token Secret
              reason: Forbidden
            - expression: |-
                (object == null || !(object.?type.orValue('') in ["bootstrap.kubernetes.io/token","helm.sh/release.v1"])) ||
                variables.spared
              message: Keyward may not write a bootstrap token or a Helm release
              reason: Forbidden
            - expression: |-
                (oldObject == null || oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward" || variables.takenOver) ||
                variables.spared
              message: Keyward may not change or delete a Secret that is not its own
              reason: Forbidden
            - expression: |-
                (object == null || oldObject == null || object.metadata.?labels[?"keyward.dev/role"].orValue('') == oldObject.metadata.?labels[?"keyward.dev/role"].orValue('') || variables.takenOver) ||
                variables.spared
              message: Keyward may not change what one of its Secrets is for
              reason: Forbidden
            - expression: |-
                (request.dryRun || request.name != "keyward-dry-run") ||
                variables.spared
              message: the name keyward-dry-run is only for dry runs
              reason: Forbidden
            - expression: |-
                (object == null || object.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward") ||
                variables.spared
              message: Keyward must label its Secrets app.kubernetes.io/managed-by=keyward
              reason: Forbidden
            - expression: |-
                (!variables.isBundle || (object != null && oldObject.?data.orValue({}).all(key, (key == 'talosconfig' && object.metadata.name.endsWith('-talosconfig')) || object.?data[?key] == oldObject.data[?key]))) ||
                variables.spared
              message: Keyward may not delete or overwrite a bundle
              reason: Forbidden
            - expression: |-
                (!variables.isBundle || object == null || (object.metadata.?labels == oldObject.metadata.?labels &&
                object.metadata.?finalizers == oldObject.metadata.?finalizers &&
                object.?immutable == oldObject.?immutable &&
                object.metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/") && key != "keyward.dev/owner") || oldObject.metadata.?annotations[?key] == object.metadata.?annotations[?key]) &&
                oldObject.metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/") && key != "keyward.dev/owner") || object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key]))) ||
                variables.spared
              message: Keyward may change only its own notes on a bundle's Secret
              reason: Forbidden
            - expression: |-
                (!variables.isBundle || object == null ||
                (object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences && object.metadata.?annotations[?"keyward.dev/owner-uid"].orValue('') == oldObject.metadata.?annotations[?"keyward.dev/owner-uid"].orValue('')) ||
                (!variables.hasGrantedOwner && (size(variables.addedOwners) == 0
                ? size(object.metadata.?ownerReferences.orValue([])) == 0 || oldObject.metadata.?ownerReferences.orValue([]).all(owner, owner in object.metadata.?ownerReferences.orValue([]))
                : size(variables.addedOwners) == 1 && variables.ownerIsGranted))) ||
                variables.spared
              message: Keyward may give a bundle's Secret only the owner that keyward rbac has granted for it
              reason: Forbidden
            - expression: |-
                (object == null || object.metadata.?labels[?"owner"].orValue('') != 'helm') ||
                variables.spared
              message: Keyward may not label a Secret as a Helm release
              reason: Forbidden
            - expression: |-
                (object == null || object.metadata.?finalizers.orValue([]).all(name, oldObject != null && name in oldObject.metadata.?finalizers.orValue([]))) ||
                variables.spared
              message: Keyward may not add a finalizer to a Secret
              reason: Forbidden
            - expression: |-
                ((object == null ? oldObject : object).metadata.?labels[?"keyward.dev/role"].orValue('') == 'identity' || variables.named) ||
                variables.spared
              message: without a grant by name, Keyward may write only pull Secrets that are marked as identities
              reason: Forbidden
            - expression: |-
                (variables.onTarget || variables.choiceIsGranted) ||
                variables.spared
              message: keyward rbac has not granted this write for this namespace
              reason: Forbidden
            - expression: |-
                (variables.onTarget) ||
                variables.spared
              message: the selector and the patterns that were granted do not choose this namespace
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: secrets.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: secrets.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: objects.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - "*"
                resources:
                  - secrets
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
                resourceNames:
                  - keyward-policy-probe
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - "*"
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
            excludeResourceRules:
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - nodedeliveries
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - revisionreviews
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
          matchConditions:
            - name: caller
              expression: request.userInfo.username in ["system:serviceaccount:OWN-NAMESPACE:keyward-controller"]
            - name: group-or-probe
              expression: request.resource.group != '' || (object != null && object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') == "objects.OWN-NAMESPACE.keyward.dev")
          validations:
            - expression: object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "objects.OWN-NAMESPACE.keyward.dev"
              message: objects.OWN-NAMESPACE.keyward.dev is in force
            - expression: request.operation == 'UPDATE' && dyn(object).?spec == dyn(oldObject).?spec
              message: Keyward may not write the spec of an object, nor delete one
              reason: Forbidden
            - expression: |-
                object.metadata.?labels == oldObject.metadata.?labels &&
                object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
                object.metadata.?generateName == oldObject.metadata.?generateName &&
                object.metadata.?finalizers.orValue([]).filter(name, name != "keyward.dev/cleanup") == oldObject.metadata.?finalizers.orValue([]).filter(name, name != "keyward.dev/cleanup") &&
                object.metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/") && key != "keyward.dev/approve") || oldObject.metadata.?annotations[?key] == object.metadata.?annotations[?key]) &&
                oldObject.metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/") && key != "keyward.dev/approve") || object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key])
              message: Keyward may change only its own finalizer and annotations on an object, and never keyward.dev/approve
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: objects.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: objects.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: serviceaccounts.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - "*"
                resources:
                  - serviceaccounts
                operations:
                  - UPDATE
              - apiGroups:
                  - coordination.k8s.io
                apiVersions:
                  - "*"
                resources:
                  - leases
                operations:
                  - CREATE
                resourceNames:
                  - keyward-policy-probe-serviceaccounts
          matchConditions:
            - name: caller
              expression: |-
                request.userInfo.username == "system:serviceaccount:OWN-NAMESPACE:keyward-controller" ||
                (request.userInfo.username.startsWith('system:serviceaccount:') && size(request.userInfo.username.split(':')) == 4 &&
                (authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() ||
                (request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed())))
          variables:
            - name: actedAs
              expression: authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() && !authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name('*:*').check('impersonate').allowed()
            - name: grantedAbroad
              expression: request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed() && !authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name('*:*').check('obey').allowed()
            - name: spared
              expression: '!(request.userInfo.username == "system:serviceaccount:OWN-NAMESPACE:keyward-controller") && (!(variables.actedAs || variables.grantedAbroad))'
            - name: before
              expression: oldObject.metadata.?annotations.orValue({})
            - name: after
              expression: object.metadata.?annotations.orValue({})
            - name: choice
              expression: dyn(object).metadata.?selfLink.orValue(object.metadata.?annotations[?"keyward.dev/chosen-by"].orValue(''))
            - name: choiceIsGranted
              expression: variables.choice.startsWith('write where ') && authorizer.group("keyward.dev").resource("targets").subresource('serviceaccounts').namespace(request.namespace).name(request.name).check(variables.choice).allowed()
            - name: words
              expression: variables.choice.split(' ').map(word, word.split(':'))
            - name: labels
              expression: namespaceObject.metadata.?labels.orValue({})
            - name: matched
              expression: |-
                variables.choiceIsGranted && namespaceObject.metadata.?annotations[?"keyward.dev/exclude"].orValue('') != 'true' && !variables.words.exists(word, word[0] == 'exclude' && request.namespace.matches('^' + word[1].replace('?', '.').replace('*', '.*') + '$')) &&
                (variables.words.exists(word, word[0] == 'pattern' && request.namespace.matches('^' + word[1].replace('?', '.').replace('*', '.*') + '$')) || (['selector'] in variables.words && variables.words.all(word, word[0] != 'label' ||
                (word[1] in variables.labels && (!word[2].endsWith('In') || variables.labels[word[1]] in word[3].split(','))) == (word[2] in ['In', 'Exists']))))
            - name: confined
              expression: authorizer.group("keyward.dev").resource("targets").subresource('serviceaccounts').namespace('').name(request.name).check("confine").allowed()
            - name: listed
              expression: authorizer.group("keyward.dev").resource("targets").subresource('serviceaccounts').namespace(request.namespace).name(request.name).check("write").allowed() || authorizer.group("keyward.dev").resource("targets").subresource('serviceaccounts').namespace(request.namespace).name(request.name).check("write in " + request.namespace).allowed()
            - name: onTarget
              expression: |-
                (variables.before.exists(key, key.startsWith("keyward.dev/")) &&
                variables.after.all(key, key in variables.before) &&
                object.?imagePullSecrets.orValue([]).all(entry, entry in oldObject.?imagePullSecrets.orValue([])) &&
                object.?secrets.orValue([]).all(entry, entry in oldObject.?secrets.orValue([]))) ||
                variables.matched || !variables.confined || variables.listed
          validations:
            - expression: |-
                (object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "serviceaccounts.OWN-NAMESPACE.keyward.dev") ||
                variables.spared
              message: serviceaccounts.OWN-NAMESPACE.keyward.dev is in force
            - expression: |-
                (object.?automountServiceAccountToken == oldObject.?automountServiceAccountToken &&
                object.?metadata.?labels == oldObject.?metadata.?labels &&
                object.?metadata.?ownerReferences == oldObject.?metadata.?ownerReferences &&
                object.?metadata.?finalizers == oldObject.?metadata.?finalizers &&
                object.?metadata.?generateName == oldObject.?metadata.?generateName &&
                variables.before.all(key, key.startsWith("keyward.dev/") || variables.after[?key] == variables.before[?key]) &&
                variables.after.all(key, key.startsWith("keyward.dev/") || variables.before[?key] == variables.after[?key])) ||
                variables.spared
              message: Keyward may change only a ServiceAccount's imagePullSecrets, secrets and keyward.dev/ annotations
              reason: Forbidden
            - expression: |-
                (variables.onTarget || variables.choiceIsGranted) ||
                variables.spared
              message: keyward rbac has not granted this write for this namespace
              reason: Forbidden
            - expression: |-
                (variables.onTarget) ||
                variables.spared
              message: the selector and the patterns that were granted do not choose this namespace
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: serviceaccounts.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: serviceaccounts.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: pull-secret-authors.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - workloadpullsecrets
                operations:
                  - CREATE
                  - UPDATE
          variables:
            - name: spec
              expression: dyn(object).spec
            - name: roams
              expression: request.namespace == "OWN-NAMESPACE"
            - name: served
              expression: '[""]'
            - name: openEnded
              expression: has(variables.spec.namespaces) && (has(variables.spec.namespaces.selector) || size(variables.spec.namespaces.?patterns.orValue([])) > 0)
            - name: listed
              expression: "has(variables.spec.namespaces) ? variables.spec.namespaces.?names.orValue([]) : [request.namespace]"
            - name: targets
              expression: |-
                variables.roams ? (variables.openEnded ? variables.served : variables.listed) :
                variables.openEnded || request.namespace in variables.listed ? [request.namespace] : []
            - name: widens
              expression: |-
                {"spec.sources": oldObject == null || (dyn(object).spec.?sources != dyn(oldObject).spec.?sources && !(dyn(oldObject).spec.?sources.orValue([]).map(one, one[?'namespace'].orValue('') + '/' + one.name + ' ').join().startsWith(dyn(object).spec.?sources.orValue([]).map(one, one[?'namespace'].orValue('') + '/' + one.name + ' ').join()))),
                "spec.secretName": oldObject == null || dyn(object).spec.?secretName != dyn(oldObject).spec.?secretName,
                "spec.attachTo": oldObject == null || (dyn(object).spec.?attachTo != dyn(oldObject).spec.?attachTo && !('*' in dyn(oldObject).spec.?attachTo.orValue([]) || dyn(object).spec.?attachTo.orValue([]).all(entry, entry in dyn(dyn(oldObject).spec.?attachTo.orValue([]))))),
                "spec.namespaces": oldObject == null || (dyn(object).spec.?namespaces != dyn(oldObject).spec.?namespaces && !(dyn(object).spec.?namespaces.hasValue() && dyn(oldObject).spec.?namespaces.hasValue() && dyn(object).spec.?namespaces.?names.orValue([]).all(entry, entry in dyn(dyn(oldObject).spec.?namespaces.?names.orValue([]))) && dyn(object).spec.?namespaces.?patterns.orValue([]).all(entry, entry in dyn(dyn(oldObject).spec.?namespaces.?patterns.orValue([]))) && (!dyn(object).spec.?namespaces.?selector.hasValue() || (dyn(oldObject).spec.?namespaces.?selector.hasValue() && dyn(oldObject).spec.?namespaces.?selector.?matchLabels.orValue({}).all(key, dyn(object).spec.?namespaces.?selector.?matchLabels[?key] == dyn(oldObject).spec.?namespaces.?selector.?matchLabels[?key]) && dyn(oldObject).spec.?namespaces.?selector.?matchExpressions.orValue([]).all(entry, entry in dyn(dyn(object).spec.?namespaces.?selector.?matchExpressions.orValue([]))))) && dyn(oldObject).spec.?namespaces.?exclude.orValue([]).all(entry, entry in dyn(dyn(object).spec.?namespaces.?exclude.orValue([]))))),
                "spec.check": oldObject == null || (dyn(object).spec.?check != dyn(oldObject).spec.?check && !(dyn(object).spec.?check.?images.orValue([]).all(entry, entry in dyn(dyn(oldObject).spec.?check.?images.orValue([]))))),
                "spec.waves": oldObject == null || dyn(object).spec.?waves != dyn(oldObject).spec.?waves,
                "spec.serviceAccountName": oldObject == null || dyn(object).spec.?serviceAccountName != dyn(oldObject).spec.?serviceAccountName,
                "spec.suspend": oldObject == null || (dyn(object).spec.?suspend != dyn(oldObject).spec.?suspend && !(dyn(object).spec.?suspend.orValue(false) || !dyn(oldObject).spec.?suspend.orValue(false)))}
            - name: fields0
              expression: '["spec.serviceAccountName","spec.sources","spec.secretName","spec.attachTo","spec.namespaces","spec.check","spec.waves","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces0
              expression: "[request.namespace]"
            - name: names0
              expression: "[string(variables.spec.serviceAccountName)]"
            - name: count0
              expression: "has(variables.spec.serviceAccountName) && size(variables.fields0) > 0 ? 1 * size(variables.names0) * size(variables.namespaces0) : 0"
            - name: fields1
              expression: '["spec.sources","spec.secretName","spec.namespaces","spec.check","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces1
              expression: variables.spec.sources.filter(source, variables.roams || source[?'namespace'].orValue(request.namespace) == request.namespace).map(source, source[?'namespace'].orValue(request.namespace))
            - name: names1
              expression: variables.spec.sources.filter(source, variables.roams || source[?'namespace'].orValue(request.namespace) == request.namespace).map(source, source.name)
            - name: count1
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields1) > 0 ? 1 * size(variables.names1) : 0"
            - name: fields2
              expression: '["spec.sources","spec.secretName","spec.namespaces","spec.check","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces2
              expression: "[request.namespace]"
            - name: names2
              expression: "variables.spec.sources.all(source, variables.roams || source[?'namespace'].orValue(request.namespace) == request.namespace) ? [] : ['']"
            - name: count2
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields2) > 0 ? 1 * size(variables.names2) * size(variables.namespaces2) : 0"
            - name: fields3
              expression: '["spec.secretName","spec.sources","spec.namespaces","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces3
              expression: variables.targets
            - name: names3
              expression: "[variables.spec.?secretName.orValue(object.metadata.name)]"
            - name: count3
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields3) > 0 ? 2 * size(variables.names3) * size(variables.namespaces3) : 0"
            - name: fields4
              expression: '["spec.attachTo","spec.secretName","spec.namespaces","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces4
              expression: variables.targets
            - name: names4
              expression: "\"*\" in variables.spec.attachTo ? [''] : variables.spec.attachTo"
            - name: count4
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields4) > 0 ? 1 * size(variables.names4) * size(variables.namespaces4) : 0"
            - name: fields5
              expression: '["spec.waves","spec.namespaces","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces5
              expression: variables.targets
            - name: names5
              expression: "has(variables.spec.waves) ? [''] : []"
            - name: count5
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields5) > 0 ? 1 * size(variables.names5) * size(variables.namespaces5) : 0"
            - name: fields6
              expression: '["spec.waves","spec.namespaces","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces6
              expression: variables.targets
            - name: names6
              expression: "has(variables.spec.waves) ? [''] : []"
            - name: count6
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields6) > 0 ? 1 * size(variables.names6) * size(variables.namespaces6) : 0"
            - name: fields7
              expression: '["spec.waves","spec.namespaces","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces7
              expression: variables.targets
            - name: names7
              expression: "has(variables.spec.waves) ? [''] : []"
            - name: count7
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields7) > 0 ? 1 * size(variables.names7) * size(variables.namespaces7) : 0"
            - name: allowance
              expression: "[variables.count0, variables.count1, variables.count2, variables.count3, variables.count4, variables.count5, variables.count6, variables.count7].sum() <= 24 ? 24 : 24 / size([variables.count0, variables.count1, variables.count2, variables.count3, variables.count4, variables.count5, variables.count6, variables.count7].filter(count, count > 0))"
            - name: where0
              expression: "1 * size(variables.namespaces0) <= variables.allowance ? variables.namespaces0 : ['']"
            - name: which0
              expression: "1 * size(variables.where0) * size(variables.names0) <= variables.allowance ? variables.names0 : ['']"
            - name: questions0
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count0 > 0 && slot < 1 * size(variables.where0) * size(variables.which0))
                .map(slot, {"verb": ["impersonate"][slot % 1], "scope": string(variables.where0[slot / 1 / size(variables.which0)]), "name": string(variables.which0[slot / 1 % size(variables.which0)])})
                .map(q, {"group": "", "resource": string("serviceaccounts"), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields0[0] + ": only someone who may impersonate an account can have Keyward act as it; you lack " + q.verb + ' on ' + ("serviceaccounts") + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where0) * size(variables.which0) < variables.count0 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where1
              expression: "1 * size(variables.names1) <= variables.allowance ? variables.namespaces1 : [variables.namespaces1.all(one, one == variables.namespaces1[0]) ? variables.namespaces1[0] : '']"
            - name: which1
              expression: "1 * size(variables.names1) <= variables.allowance ? variables.names1 : ['']"
            - name: questions1
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count1 > 0 && slot < 1 * size(variables.which1))
                .map(slot, {"verb": ["get"][slot % 1], "scope": string(variables.where1[slot / 1]), "name": string(variables.which1[slot / 1 % size(variables.which1)])})
                .map(q, {"group": "", "resource": string('secrets'), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields1[0] + ": you may deliver only a source that you may get; you lack " + q.verb + ' on ' + ('secrets') + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.which1) < variables.count1 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where2
              expression: "1 * size(variables.namespaces2) <= variables.allowance ? variables.namespaces2 : ['']"
            - name: which2
              expression: "1 * size(variables.where2) * size(variables.names2) <= variables.allowance ? variables.names2 : ['']"
            - name: questions2
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count2 > 0 && slot < 1 * size(variables.where2) * size(variables.which2))
                .map(slot, {"verb": ["get"][slot % 1], "scope": string(variables.where2[slot / 1 / size(variables.which2)]), "name": string(variables.which2[slot / 1 % size(variables.which2)])})
                .map(q, {"group": "", "resource": string('secrets'), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields2[0] + ": an export is only for those who may get everything of its kind in their own namespace; you lack " + q.verb + ' on ' + ('secrets') + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where2) * size(variables.which2) < variables.count2 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where3
              expression: "2 * size(variables.namespaces3) <= variables.allowance ? variables.namespaces3 : ['']"
            - name: which3
              expression: "2 * size(variables.where3) * size(variables.names3) <= variables.allowance ? variables.names3 : ['']"
            - name: questions3
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count3 > 0 && slot < 2 * size(variables.where3) * size(variables.which3))
                .map(slot, {"verb": ["create","patch"][slot % 2], "scope": string(variables.where3[slot / 2 / size(variables.which3)]), "name": string(variables.which3[slot / 2 % size(variables.which3)])})
                .map(q, {"group": "", "resource": string('secrets'), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields3[0] + ": a copy may go only where you could write it; you lack " + q.verb + ' on ' + ('secrets') + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (2 * size(variables.where3) * size(variables.which3) < variables.count3 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where4
              expression: "1 * size(variables.namespaces4) <= variables.allowance ? variables.namespaces4 : ['']"
            - name: which4
              expression: "1 * size(variables.where4) * size(variables.names4) <= variables.allowance ? variables.names4 : ['']"
            - name: questions4
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count4 > 0 && slot < 1 * size(variables.where4) * size(variables.which4))
                .map(slot, {"verb": ["patch"][slot % 1], "scope": string(variables.where4[slot / 1 / size(variables.which4)]), "name": string(variables.which4[slot / 1 % size(variables.which4)])})
                .map(q, {"group": "", "resource": string("serviceaccounts"), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields4[0] + ": a pull Secret may be attached only to an account that you may patch; you lack " + q.verb + ' on ' + ("serviceaccounts") + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where4) * size(variables.which4) < variables.count4 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where5
              expression: "1 * size(variables.namespaces5) <= variables.allowance ? variables.namespaces5 : ['']"
            - name: which5
              expression: "1 * size(variables.where5) * size(variables.names5) <= variables.allowance ? variables.names5 : ['']"
            - name: questions5
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count5 > 0 && slot < 1 * size(variables.where5) * size(variables.which5))
                .map(slot, {"verb": ["list"][slot % 1], "scope": string(variables.where5[slot / 1 / size(variables.which5)]), "name": string(variables.which5[slot / 1 % size(variables.which5)])})
                .map(q, {"group": "apps", "resource": string("deployments"), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields5[0] + ": waves may watch only workloads that you may list; you lack " + q.verb + ' on ' + ("deployments") + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where5) * size(variables.which5) < variables.count5 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where6
              expression: "1 * size(variables.namespaces6) <= variables.allowance ? variables.namespaces6 : ['']"
            - name: which6
              expression: "1 * size(variables.where6) * size(variables.names6) <= variables.allowance ? variables.names6 : ['']"
            - name: questions6
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count6 > 0 && slot < 1 * size(variables.where6) * size(variables.which6))
                .map(slot, {"verb": ["list"][slot % 1], "scope": string(variables.where6[slot / 1 / size(variables.which6)]), "name": string(variables.which6[slot / 1 % size(variables.which6)])})
                .map(q, {"group": "apps", "resource": string("statefulsets"), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields6[0] + ": waves may watch only workloads that you may list; you lack " + q.verb + ' on ' + ("statefulsets") + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where6) * size(variables.which6) < variables.count6 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where7
              expression: "1 * size(variables.namespaces7) <= variables.allowance ? variables.namespaces7 : ['']"
            - name: which7
              expression: "1 * size(variables.where7) * size(variables.names7) <= variables.allowance ? variables.names7 : ['']"
            - name: questions7
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count7 > 0 && slot < 1 * size(variables.where7) * size(variables.which7))
                .map(slot, {"verb": ["list"][slot % 1], "scope": string(variables.where7[slot / 1 / size(variables.which7)]), "name": string(variables.which7[slot / 1 % size(variables.which7)])})
                .map(q, {"group": "apps", "resource": string("daemonsets"), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields7[0] + ": waves may watch only workloads that you may list; you lack " + q.verb + ' on ' + ("daemonsets") + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where7) * size(variables.which7) < variables.count7 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: questions
              expression: variables.questions0 + variables.questions1 + variables.questions2 + variables.questions3 + variables.questions4 + variables.questions5 + variables.questions6 + variables.questions7
          validations:
            - expression: object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "pull-secret-authors.OWN-NAMESPACE.keyward.dev"
              message: pull-secret-authors.OWN-NAMESPACE.keyward.dev is in force
            - expression: size(variables.questions) <= 0 || [variables.questions[0]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?0].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 1 || [variables.questions[1]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?1].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 2 || [variables.questions[2]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?2].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 3 || [variables.questions[3]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?3].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 4 || [variables.questions[4]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?4].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 5 || [variables.questions[5]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?5].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 6 || [variables.questions[6]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?6].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 7 || [variables.questions[7]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?7].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 8 || [variables.questions[8]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?8].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 9 || [variables.questions[9]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?9].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 10 || [variables.questions[10]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?10].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 11 || [variables.questions[11]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?11].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 12 || [variables.questions[12]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?12].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 13 || [variables.questions[13]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?13].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 14 || [variables.questions[14]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?14].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 15 || [variables.questions[15]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?15].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 16 || [variables.questions[16]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?16].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 17 || [variables.questions[17]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?17].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 18 || [variables.questions[18]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?18].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 19 || [variables.questions[19]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?19].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 20 || [variables.questions[20]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?20].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 21 || [variables.questions[21]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?21].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 22 || [variables.questions[22]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?22].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 23 || [variables.questions[23]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?23].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: pull-secret-authors.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: pull-secret-authors.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
    mutatingPolicies:
      - apiVersion: admissionregistration.k8s.io/v1
        kind: MutatingAdmissionPolicy
        metadata:
          name: attach.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Ignore
          reinvocationPolicy: Never
          paramKind:
            apiVersion: keyward.dev/v1alpha1
            kind: WorkloadPullSecret
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - v1
                resources:
                  - serviceaccounts
                operations:
                  - CREATE
          matchConditions:
            - name: granted
              expression: params.?status.?controllerNamespace.orValue('') == "OWN-NAMESPACE" && params.?status.?attachment.?secretName.orValue('') == string(params.spec.?secretName.orValue(params.metadata.name))
            - name: active
              expression: "!has(params.metadata.deletionTimestamp) && !params.spec.?suspend.orValue(false)"
            - name: account
              expression: params.spec.attachTo.exists(name, name == "*" || name == object.metadata.?name.orValue(''))
            - name: not-attached
              expression: "!object.?imagePullSecrets.orValue([]).exists(s, s.?name.orValue('') == string(params.spec.?secretName.orValue(params.metadata.name)))"
          variables:
            - name: served
              expression: '[""]'
            - name: labels
              expression: namespaceObject.metadata.?labels.orValue({})
            - name: chosen
              expression: |-
                !has(params.spec.namespaces) ? request.namespace == params.metadata.namespace :
                !params.spec.namespaces.?exclude.orValue([]).exists(glob, request.namespace.matches('^' + glob.replace('?', '.').replace('*', '.*') + '$')) &&
                (request.namespace in params.spec.namespaces.?names.orValue([]) ||
                (namespaceObject.metadata.?annotations[?"keyward.dev/exclude"].orValue('') != 'true' &&
                (params.spec.namespaces.?patterns.orValue([]).exists(glob, request.namespace.matches('^' + glob.replace('?', '.').replace('*', '.*') + '$')) ||
                (has(params.spec.namespaces.selector) && params.spec.namespaces.selector.?matchLabels.orValue({}).all(key, key in variables.labels && variables.labels[key] == params.spec.namespaces.selector.matchLabels[key]) &&
                params.spec.namespaces.selector.?matchExpressions.orValue([]).all(term,
                (term.key in variables.labels && (!term.operator.endsWith('In') || variables.labels[term.key] in term.values)) == (term.operator in ['In', 'Exists']))))))
          mutations:
            - patchType: JSONPatch
              jsonPatch:
                expression: |-
                  !(variables.served.exists(name, name in ['', request.namespace]) && variables.chosen) ? [] :
                  (has(object.imagePullSecrets) ? [JSONPatch{op: 'add', path: '/imagePullSecrets/-', value: {'name': string(params.spec.?secretName.orValue(params.metadata.name))}}] : [JSONPatch{op: 'add', path: '/imagePullSecrets', value: [{'name': string(params.spec.?secretName.orValue(params.metadata.name))}]}]) +
                  (has(object.metadata.annotations) ? [JSONPatch{op: 'add', path: '/metadata/annotations/' + jsonpatch.escapeKey('keyward.dev/attached-' + string(params.status.attachment.digest)), value: 'WorkloadPullSecret/' + string(params.metadata.namespace) + '/' + string(params.metadata.name)}] : [JSONPatch{op: 'add', path: '/metadata/annotations', value: {'keyward.dev/attached-' + string(params.status.attachment.digest): 'WorkloadPullSecret/' + string(params.metadata.namespace) + '/' + string(params.metadata.name)}}])
      - apiVersion: admissionregistration.k8s.io/v1
        kind: MutatingAdmissionPolicyBinding
        metadata:
          name: attach.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: attach.OWN-NAMESPACE.keyward.dev
          paramRef:
            namespace: OWN-NAMESPACE
            selector: {}
            parameterNotFoundAction: Allow
      - apiVersion: admissionregistration.k8s.io/v1
        kind: MutatingAdmissionPolicyBinding
        metadata:
          name: attach-own.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: attach.OWN-NAMESPACE.keyward.dev
          paramRef:
            selector: {}
            parameterNotFoundAction: Allow
    objects:
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: Role
        metadata:
          name: keyward-lease-reader
          namespace: OWN-NAMESPACE
          labels:
            app.kubernetes.io/name: keyward
        rules:
          - apiGroups:
              - coordination.k8s.io
            resources:
              - leases
            resourceNames:
              - keyward-controller
            verbs:
              - get
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata:
          name: keyward-lease-reader
          namespace: OWN-NAMESPACE
          labels:
            app.kubernetes.io/name: keyward
        roleRef:
          apiGroup: rbac.authorization.k8s.io
          kind: Role
          name: keyward-lease-reader
        subjects:
          - apiGroup: rbac.authorization.k8s.io
            kind: Group
            name: system:authenticated
      - apiVersion: flowcontrol.apiserver.k8s.io/v1
        kind: FlowSchema
        metadata:
          name: leader-election.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          priorityLevelConfiguration:
            name: leader-election
          matchingPrecedence: 200
          distinguisherMethod:
            type: ByUser
          rules:
            - subjects:
                - kind: ServiceAccount
                  serviceAccount:
                    namespace: OWN-NAMESPACE
                    name: keyward-controller
              resourceRules:
                - apiGroups:
                    - coordination.k8s.io
                  resources:
                    - leases
                  namespaces:
                    - OWN-NAMESPACE
                  verbs:
                    - get
                    - patch
    crds:
      - crds/workloadpullsecrets.yaml
    grantPrefixes:
      - "keyward:OWN-NAMESPACE:workloadpullsecret:"
    uninstallRules:
      clusterWide:
        - apiGroups:
            - keyward.dev
          resources:
            - workloadpullsecrets
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - clusterrolebindings
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - rolebindings
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - clusterroles
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - roles
          verbs:
            - list
      scoped:
        - apiGroups:
            - keyward.dev
          resources:
            - workloadpullsecrets
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - rolebindings
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - roles
          verbs:
            - list
    aggregatedRoles:
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: keyward:OWN-NAMESPACE:workloads-view
          labels:
            app.kubernetes.io/name: keyward
            rbac.authorization.k8s.io/aggregate-to-view: "true"
        rules:
          - apiGroups:
              - keyward.dev
            resources:
              - workloadpullsecrets
            verbs:
              - get
              - list
              - watch
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: keyward:OWN-NAMESPACE:workloads-edit
          labels:
            app.kubernetes.io/name: keyward
            rbac.authorization.k8s.io/aggregate-to-edit: "true"
        rules:
          - apiGroups:
              - keyward.dev
            resources:
              - workloadpullsecrets
            verbs:
              - get
              - list
              - watch
              - create
              - update
              - patch
              - delete
              - deletecollection
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: keyward:OWN-NAMESPACE:workloads-admin
          labels:
            app.kubernetes.io/name: keyward
            rbac.authorization.k8s.io/aggregate-to-admin: "true"
        rules:
          - apiGroups:
              - keyward.dev
            resources:
              - workloadpullsecrets
            verbs:
              - get
              - list
              - watch
              - create
              - update
              - patch
              - delete
              - deletecollection
          - apiGroups:
              - keyward.dev
            resources:
              - targets/secrets
              - targets/identities
              - targets/configmaps
              - targets/serviceaccounts
              - targets/tokens
              - targets/deployments
              - targets/statefulsets
              - targets/daemonsets
            verbs:
              - write
              - adopt
  identities:
    grants:
      clusterWide:
        - account: keyward-controller
          namespace: OWN-NAMESPACE
          rule:
            apiGroups:
              - coordination.k8s.io
            resources:
              - leases
            resourceNames:
              - keyward-controller
              - keyward-policy-probe-configmaps
              - keyward-policy-probe-identities
              - keyward-policy-probe-restarts
              - keyward-policy-probe-secrets
              - keyward-policy-probe-serviceaccounts
              - keyward-policy-probe-tokens
            verbs:
              - get
              - create
              - patch
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - ""
            resources:
              - events
            verbs:
              - create
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - registryidentities
            verbs:
              - list
              - watch
              - patch
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - registryidentities/status
            verbs:
              - patch
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - ""
            resources:
              - namespaces
            verbs:
              - list
              - watch
      scoped:
        - account: keyward-controller
          namespace: OWN-NAMESPACE
          rule:
            apiGroups:
              - coordination.k8s.io
            resources:
              - leases
            resourceNames:
              - keyward-controller
              - keyward-policy-probe-configmaps
              - keyward-policy-probe-identities
              - keyward-policy-probe-restarts
              - keyward-policy-probe-secrets
              - keyward-policy-probe-serviceaccounts
              - keyward-policy-probe-tokens
            verbs:
              - get
              - create
              - patch
        - account: keyward-controller
          namespace: SERVED-NAMESPACE
          rule:
            apiGroups:
              - ""
            resources:
              - events
            verbs:
              - create
        - account: keyward-controller
          namespace: SERVED-NAMESPACE
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - registryidentities
            verbs:
              - list
              - watch
              - patch
        - account: keyward-controller
          namespace: SERVED-NAMESPACE
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - registryidentities/status
            verbs:
              - patch
    policies:
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: secrets.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - "*"
                resources:
                  - secrets
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
              - apiGroups:
                  - coordination.k8s.io
                apiVersions:
                  - "*"
                resources:
                  - leases
                operations:
                  - CREATE
                resourceNames:
                  - keyward-policy-probe-secrets
          matchConditions:
            - name: caller
              expression: |-
                request.userInfo.username == "system:serviceaccount:OWN-NAMESPACE:keyward-controller" ||
                (request.userInfo.username.startsWith('system:serviceaccount:') && size(request.userInfo.username.split(':')) == 4 &&
                (authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() ||
                (request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed())))
            - name: not-routine
              expression: |-
                !(request.operation == 'UPDATE' &&
                oldObject.metadata.?labels[?"keyward.dev/role"].orValue('') == 'copy' &&
                oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward" &&
                object.metadata.?labels == oldObject.metadata.?labels &&
                object.metadata.?finalizers == oldObject.metadata.?finalizers &&
                object.metadata.?labels[?"owner"].orValue('') != 'helm' &&
                request.name != "keyward-dry-run" &&
                !(object.?type.orValue('') in ["kubernetes.io/service-account-token","bootstrap.kubernetes.io/token","helm.sh/release.v1"]) &&
                authorizer.group('').resource('secrets').namespace(request.namespace).name((object == null ? oldObject : object).metadata.name).check('patch').allowed())
          variables:
            - name: actedAs
              expression: authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() && !authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name('*:*').check('impersonate').allowed()
            - name: grantedAbroad
              expression: request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed() && !authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name('*:*').check('obey').allowed()
            - name: spared
              expression: '!(request.userInfo.username == "system:serviceaccount:OWN-NAMESPACE:keyward-controller") && (!(variables.actedAs || variables.grantedAbroad))'
            - name: named
              expression: "authorizer.group('').resource('secrets').namespace(request.namespace).name((object == null ? oldObject : object).metadata.name).check('patch').allowed()"
            - name: adoption
              expression: object.metadata.?annotations[?"keyward.dev/adopted-from"].orValue('').split(' ')
            - name: takenOver
              expression: |-
                object != null && !(oldObject == null || oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward") && object.metadata.?labels[?"keyward.dev/role"].orValue('') == 'copy' &&
                size(variables.adoption) == 2 && variables.adoption[1].contains('/') &&
                variables.adoption[1] != request.namespace + '/' + request.name && (
                variables.adoption[0] == 'reflector' ? oldObject.metadata.?annotations[?"reflector.v1.k8s.emberstack.com/reflects"].orValue('').trim() == variables.adoption[1] :
                variables.adoption[0] == 'kubed' ? oldObject.metadata.?annotations[?"kubed.appscode.com/origin"].orValue('').replace(' ', '').contains('"namespace":"' + variables.adoption[1].split('/')[0] + '"') && oldObject.metadata.?annotations[?"kubed.appscode.com/origin"].orValue('').replace(' ', '').contains('"name":"' + variables.adoption[1].split('/')[1] + '"') :
                variables.adoption[0] == 'replicator' && ("replicator.v1.mittwald.de/replicate-from" in oldObject.metadata.?annotations.orValue({})
                ? oldObject.metadata.?annotations[?"replicator.v1.mittwald.de/replicate-from"].orValue('').trim() == variables.adoption[1]
                : oldObject.metadata.?annotations[?"replicator.v1.mittwald.de/replicated-at"].orValue('') != '' && variables.adoption[1].endsWith('/' + request.name))) &&
                authorizer.group("keyward.dev").resource("targets").subresource("secrets").namespace(request.namespace).name(request.name + ' ' + object.metadata.?annotations[?"keyward.dev/adopted-from"].orValue('')).check("adopt").allowed()
            - name: isBundle
              expression: oldObject != null && oldObject.metadata.?labels[?"keyward.dev/role"].orValue('') == 'bundle'
            - name: addedOwners
              expression: object.metadata.?ownerReferences.orValue([]).filter(owner, !(owner in oldObject.metadata.?ownerReferences.orValue([])))
            - name: ownerIsGranted
              expression: authorizer.group("keyward.dev").resource("owners").namespace(request.namespace).name(object.metadata.name + ' ' + variables.addedOwners[0].apiVersion + ' ' + variables.addedOwners[0].kind + ' ' + variables.addedOwners[0].name).check('assign').allowed() && authorizer.group("keyward.dev").resource("owners").namespace(request.namespace).name(object.metadata.name + ' ' + variables.addedOwners[0].uid).check('assign').allowed()
            - name: hasGrantedOwner
              expression: authorizer.group("keyward.dev").resource("owners").namespace(request.namespace).name(object.metadata.name + ' ' + oldObject.metadata.?annotations[?"keyward.dev/owner-uid"].orValue('')).check('assign').allowed() && !authorizer.group("keyward.dev").resource("owners").namespace(request.namespace).name(object.metadata.name + ' ' + '').check('assign').allowed()
            - name: choice
              expression: dyn(object).metadata.?selfLink.orValue(object.metadata.?annotations[?"keyward.dev/chosen-by"].orValue(''))
            - name: choiceIsGranted
              expression: "variables.choice.startsWith('write where ') && authorizer.group(\"keyward.dev\").resource(\"targets\").subresource(variables.named ? 'secrets' : 'identities').namespace(request.namespace).name(request.name).check(variables.choice).allowed()"
            - name: words
              expression: variables.choice.split(' ').map(word, word.split(':'))
            - name: labels
              expression: namespaceObject.metadata.?labels.orValue({})
            - name: matched
              expression: |-
                variables.choiceIsGranted && namespaceObject.metadata.?annotations[?"keyward.dev/exclude"].orValue('') != 'true' && !variables.words.exists(word, word[0] == 'exclude' && request.namespace.matches('^' + word[1].replace('?', '.').replace('*', '.*') + '$')) &&
                (variables.words.exists(word, word[0] == 'pattern' && request.namespace.matches('^' + word[1].replace('?', '.').replace('*', '.*') + '$')) || (['selector'] in variables.words && variables.words.all(word, word[0] != 'label' ||
                (word[1] in variables.labels && (!word[2].endsWith('In') || variables.labels[word[1]] in word[3].split(','))) == (word[2] in ['In', 'Exists']))))
            - name: confined
              expression: "authorizer.group(\"keyward.dev\").resource(\"targets\").subresource(variables.named ? 'secrets' : 'identities').namespace('').name(request.name).check(\"confine\").allowed()"
            - name: listed
              expression: "authorizer.group(\"keyward.dev\").resource(\"targets\").subresource(variables.named ? 'secrets' : 'identities').namespace(request.namespace).name(request.name).check(\"write\").allowed() || authorizer.group(\"keyward.dev\").resource(\"targets\").subresource(variables.named ? 'secrets' : 'identities').namespace(request.namespace).name(request.name).check(\"write in \" + request.namespace).allowed()"
            - name: onTarget
              expression: |-
                (oldObject != null && (oldObject == null || oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward") ||
                (request.dryRun && request.name == "keyward-policy-probe")) ||
                variables.matched || !variables.confined || variables.listed
          validations:
            - expression: |-
                (object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "secrets.OWN-NAMESPACE.keyward.dev") ||
                variables.spared
              message: secrets.OWN-NAMESPACE.keyward.dev is in force
            - expression: |-
                (object == null || object.?type.orValue('') != "kubernetes.io/service-account-token") ||
                variables.spared
              message: Keyward may not write a service-account-token Secret
              reason: Forbidden
            - expression: |-
                (object == null || !(object.?type.orValue('') in ["bootstrap.kubernetes.io/token","helm.sh/release.v1"])) ||
                variables.spared
              message: Keyward may not write a bootstrap token or a Helm release
              reason: Forbidden
            - expression: |-
                (oldObject == null || oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward" || variables.takenOver) ||
                variables.spared
              message: Keyward may not change or delete a Secret that is not its own
              reason: Forbidden
            - expression: |-
                (object == null || oldObject == null || object.metadata.?labels[?"keyward.dev/role"].orValue('') == oldObject.metadata.?labels[?"keyward.dev/role"].orValue('') || variables.takenOver) ||
                variables.spared
              message: Keyward may not change what one of its Secrets is for
              reason: Forbidden
            - expression: |-
                (request.dryRun || request.name != "keyward-dry-run") ||
                variables.spared
              message: the name keyward-dry-run is only for dry runs
              reason: Forbidden
            - expression: |-
                (object == null || object.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward") ||
                variables.spared
              message: Keyward must label its Secrets app.kubernetes.io/managed-by=keyward
              reason: Forbidden
            - expression: |-
                (!variables.isBundle || (object != null && oldObject.?data.orValue({}).all(key, (key == 'talosconfig' && object.metadata.name.endsWith('-talosconfig')) || object.?data[?key] == oldObject.data[?key]))) ||
                variables.spared
              message: Keyward may not delete or overwrite a bundle
              reason: Forbidden
            - expression: |-
                (!variables.isBundle || object == null || (object.metadata.?labels == oldObject.metadata.?labels &&
                object.metadata.?finalizers == oldObject.metadata.?finalizers &&
                object.?immutable == oldObject.?immutable &&
                object.metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/") && key != "keyward.dev/owner") || oldObject.metadata.?annotations[?key] == object.metadata.?annotations[?key]) &&
                oldObject.metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/") && key != "keyward.dev/owner") || object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key]))) ||
                variables.spared
              message: Keyward may change only its own notes on a bundle's Secret
              reason: Forbidden
            - expression: |-
                (!variables.isBundle || object == null ||
                (object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences && object.metadata.?annotations[?"keyward.dev/owner-uid"].orValue('') == oldObject.metadata.?annotations[?"keyward.dev/owner-uid"].orValue('')) ||
                (!variables.hasGrantedOwner && (size(variables.addedOwners) == 0
                ? size(object.metadata.?ownerReferences.orValue([])) == 0 || oldObject.metadata.?ownerReferences.orValue([]).all(owner, owner in object.metadata.?ownerReferences.orValue([]))
                : size(variables.addedOwners) == 1 && variables.ownerIsGranted))) ||
                variables.spared
              message: Keyward may give a bundle's Secret only the owner that keyward rbac has granted for it
              reason: Forbidden
            - expression: |-
                (object == null || object.metadata.?labels[?"owner"].orValue('') != 'helm') ||
                variables.spared
              message: Keyward may not label a Secret as a Helm release
              reason: Forbidden
            - expression: |-
                (object == null || object.metadata.?finalizers.orValue([]).all(name, oldObject != null && name in oldObject.metadata.?finalizers.orValue([]))) ||
                variables.spared
              message: Keyward may not add a finalizer to a Secret
              reason: Forbidden
            - expression: |-
                ((object == null ? oldObject : object).metadata.?labels[?"keyward.dev/role"].orValue('') == 'identity' || variables.named) ||
                variables.spared
              message: without a grant by name, Keyward may write only pull Secrets that are marked as identities
              reason: Forbidden
            - expression: |-
                (variables.onTarget || variables.choiceIsGranted) ||
                variables.spared
              message: keyward rbac has not granted this write for this namespace
              reason: Forbidden
            - expression: |-
                (variables.onTarget) ||
                variables.spared
              message: the selector and the patterns that were granted do not choose this namespace
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: secrets.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: secrets.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: objects.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - "*"
                resources:
                  - secrets
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
                resourceNames:
                  - keyward-policy-probe
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - "*"
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
            excludeResourceRules:
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - nodedeliveries
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - revisionreviews
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
          matchConditions:
            - name: caller
              expression: request.userInfo.username in ["system:serviceaccount:OWN-NAMESPACE:keyward-controller"]
            - name: group-or-probe
              expression: request.resource.group != '' || (object != null && object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') == "objects.OWN-NAMESPACE.keyward.dev")
          validations:
            - expression: object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "objects.OWN-NAMESPACE.keyward.dev"
              message: objects.OWN-NAMESPACE.keyward.dev is in force
            - expression: request.operation == 'UPDATE' && dyn(object).?spec == dyn(oldObject).?spec
              message: Keyward may not write the spec of an object, nor delete one
              reason: Forbidden
            - expression: |-
                object.metadata.?labels == oldObject.metadata.?labels &&
                object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
                object.metadata.?generateName == oldObject.metadata.?generateName &&
                object.metadata.?finalizers.orValue([]).filter(name, name != "keyward.dev/cleanup") == oldObject.metadata.?finalizers.orValue([]).filter(name, name != "keyward.dev/cleanup") &&
                object.metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/") && key != "keyward.dev/approve") || oldObject.metadata.?annotations[?key] == object.metadata.?annotations[?key]) &&
                oldObject.metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/") && key != "keyward.dev/approve") || object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key])
              message: Keyward may change only its own finalizer and annotations on an object, and never keyward.dev/approve
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: objects.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: objects.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: serviceaccounts.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - "*"
                resources:
                  - serviceaccounts
                operations:
                  - UPDATE
              - apiGroups:
                  - coordination.k8s.io
                apiVersions:
                  - "*"
                resources:
                  - leases
                operations:
                  - CREATE
                resourceNames:
                  - keyward-policy-probe-serviceaccounts
          matchConditions:
            - name: caller
              expression: |-
                request.userInfo.username == "system:serviceaccount:OWN-NAMESPACE:keyward-controller" ||
                (request.userInfo.username.startsWith('system:serviceaccount:') && size(request.userInfo.username.split(':')) == 4 &&
                (authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() ||
                (request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed())))
          variables:
            - name: actedAs
              expression: authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() && !authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name('*:*').check('impersonate').allowed()
            - name: grantedAbroad
              expression: request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed() && !authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name('*:*').check('obey').allowed()
            - name: spared
              expression: '!(request.userInfo.username == "system:serviceaccount:OWN-NAMESPACE:keyward-controller") && (!(variables.actedAs || variables.grantedAbroad))'
            - name: before
              expression: oldObject.metadata.?annotations.orValue({})
            - name: after
              expression: object.metadata.?annotations.orValue({})
            - name: choice
              expression: dyn(object).metadata.?selfLink.orValue(object.metadata.?annotations[?"keyward.dev/chosen-by"].orValue(''))
            - name: choiceIsGranted
              expression: variables.choice.startsWith('write where ') && authorizer.group("keyward.dev").resource("targets").subresource('serviceaccounts').namespace(request.namespace).name(request.name).check(variables.choice).allowed()
            - name: words
              expression: variables.choice.split(' ').map(word, word.split(':'))
            - name: labels
              expression: namespaceObject.metadata.?labels.orValue({})
            - name: matched
              expression: |-
                variables.choiceIsGranted && namespaceObject.metadata.?annotations[?"keyward.dev/exclude"].orValue('') != 'true' && !variables.words.exists(word, word[0] == 'exclude' && request.namespace.matches('^' + word[1].replace('?', '.').replace('*', '.*') + '$')) &&
                (variables.words.exists(word, word[0] == 'pattern' && request.namespace.matches('^' + word[1].replace('?', '.').replace('*', '.*') + '$')) || (['selector'] in variables.words && variables.words.all(word, word[0] != 'label' ||
                (word[1] in variables.labels && (!word[2].endsWith('In') || variables.labels[word[1]] in word[3].split(','))) == (word[2] in ['In', 'Exists']))))
            - name: confined
              expression: authorizer.group("keyward.dev").resource("targets").subresource('serviceaccounts').namespace('').name(request.name).check("confine").allowed()
            - name: listed
              expression: authorizer.group("keyward.dev").resource("targets").subresource('serviceaccounts').namespace(request.namespace).name(request.name).check("write").allowed() || authorizer.group("keyward.dev").resource("targets").subresource('serviceaccounts').namespace(request.namespace).name(request.name).check("write in " + request.namespace).allowed()
            - name: onTarget
              expression: |-
                (variables.before.exists(key, key.startsWith("keyward.dev/")) &&
                variables.after.all(key, key in variables.before) &&
                object.?imagePullSecrets.orValue([]).all(entry, entry in oldObject.?imagePullSecrets.orValue([])) &&
                object.?secrets.orValue([]).all(entry, entry in oldObject.?secrets.orValue([]))) ||
                variables.matched || !variables.confined || variables.listed
          validations:
            - expression: |-
                (object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "serviceaccounts.OWN-NAMESPACE.keyward.dev") ||
                variables.spared
              message: serviceaccounts.OWN-NAMESPACE.keyward.dev is in force
            - expression: |-
                (object.?automountServiceAccountToken == oldObject.?automountServiceAccountToken &&
                object.?metadata.?labels == oldObject.?metadata.?labels &&
                object.?metadata.?ownerReferences == oldObject.?metadata.?ownerReferences &&
                object.?metadata.?finalizers == oldObject.?metadata.?finalizers &&
                object.?metadata.?generateName == oldObject.?metadata.?generateName &&
                variables.before.all(key, key.startsWith("keyward.dev/") || variables.after[?key] == variables.before[?key]) &&
                variables.after.all(key, key.startsWith("keyward.dev/") || variables.before[?key] == variables.after[?key])) ||
                variables.spared
              message: Keyward may change only a ServiceAccount's imagePullSecrets, secrets and keyward.dev/ annotations
              reason: Forbidden
            - expression: |-
                (variables.onTarget || variables.choiceIsGranted) ||
                variables.spared
              message: keyward rbac has not granted this write for this namespace
              reason: Forbidden
            - expression: |-
                (variables.onTarget) ||
                variables.spared
              message: the selector and the patterns that were granted do not choose this namespace
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: serviceaccounts.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: serviceaccounts.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: identities.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            objectSelector:
              matchLabels:
                keyward.dev/role: identity
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - "*"
                resources:
                  - secrets
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
              - apiGroups:
                  - coordination.k8s.io
                apiVersions:
                  - "*"
                resources:
                  - leases
                operations:
                  - CREATE
                resourceNames:
                  - keyward-policy-probe-identities
          matchConditions:
            - name: caller
              expression: |-
                request.userInfo.username == "system:serviceaccount:OWN-NAMESPACE:keyward-controller" ||
                (request.userInfo.username.startsWith('system:serviceaccount:') && size(request.userInfo.username.split(':')) == 4 &&
                (authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() ||
                (request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed())))
          variables:
            - name: actedAs
              expression: authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() && !authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name('*:*').check('impersonate').allowed()
            - name: grantedAbroad
              expression: request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed() && !authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name('*:*').check('obey').allowed()
            - name: spared
              expression: '!(request.userInfo.username == "system:serviceaccount:OWN-NAMESPACE:keyward-controller") && (!(variables.actedAs || variables.grantedAbroad))'
            - name: identity
              expression: (object == null || (object.metadata.?labels[?"keyward.dev/role"].orValue('') == 'identity' && object.?type.orValue('') in ["kubernetes.io/dockerconfigjson","kubernetes.io/dockercfg"])) && (oldObject == null || (oldObject.metadata.?labels[?"keyward.dev/role"].orValue('') == 'identity' && oldObject.?type.orValue('') in ["kubernetes.io/dockerconfigjson","kubernetes.io/dockercfg"]))
            - name: named
              expression: "authorizer.group('').resource('secrets').namespace(request.namespace).name((object == null ? oldObject : object).metadata.name).check('patch').allowed()"
          validations:
            - expression: |-
                (object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "identities.OWN-NAMESPACE.keyward.dev") ||
                variables.spared
              message: identities.OWN-NAMESPACE.keyward.dev is in force
            - expression: |-
                (variables.identity || variables.named) ||
                variables.spared
              message: without a grant by name, Keyward may write only pull Secrets that are marked as identities
              reason: Forbidden
            - expression: |-
                (object != null || !(request.options.?propagationPolicy.orValue('Background') != 'Background' || request.options.?orphanDependents.orValue(false) || (request.dryRun && size(oldObject.metadata.?finalizers.orValue([])) > 0)) || variables.named) ||
                variables.spared
              message: without a grant by name, Keyward may not delete a Secret so as to read it
              reason: Forbidden
            - expression: |-
                (object == null || (object.metadata.?labels.orValue({}).all(key, key.startsWith("keyward.dev/") || key in ["app.kubernetes.io/managed-by"]) && object.metadata.?annotations.orValue({}).all(key, key.startsWith("keyward.dev/") || key in ["kubernetes.io/service-account.name","kubernetes.io/service-account.uid"])) || variables.named) ||
                variables.spared
              message: without a grant by name, Keyward may not put others' marks on a Secret
              reason: Forbidden
            - expression: |-
                (!variables.identity || object == null || oldObject == null || (object.metadata.?annotations[?"keyward.dev/owner"].orValue('') == oldObject.metadata.?annotations[?"keyward.dev/owner"].orValue('') && object.metadata.?annotations[?"kubernetes.io/service-account.name"].orValue('') == oldObject.metadata.?annotations[?"kubernetes.io/service-account.name"].orValue(''))) ||
                variables.spared
              message: an identity's Secret may not pass to another account or identity
              reason: Forbidden
            - expression: |-
                (!variables.identity || object == null || oldObject == null || (object.metadata.?annotations[?"kubernetes.io/service-account.uid"].orValue('') == oldObject.metadata.?annotations[?"kubernetes.io/service-account.uid"].orValue(''))) ||
                variables.spared
              message: an identity's Secret may not pass to a later account of the same name
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: identities.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: identities.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: tokens.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - "*"
                resources:
                  - serviceaccounts/token
                operations:
                  - CREATE
              - apiGroups:
                  - coordination.k8s.io
                apiVersions:
                  - "*"
                resources:
                  - leases
                operations:
                  - CREATE
                resourceNames:
                  - keyward-policy-probe-tokens
          matchConditions:
            - name: caller
              expression: |-
                request.userInfo.username == "system:serviceaccount:OWN-NAMESPACE:keyward-controller" ||
                (request.userInfo.username.startsWith('system:serviceaccount:') && size(request.userInfo.username.split(':')) == 4 &&
                (authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() ||
                (request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed())))
          variables:
            - name: actedAs
              expression: authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() && !authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name('*:*').check('impersonate').allowed()
            - name: grantedAbroad
              expression: request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed() && !authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name('*:*').check('obey').allowed()
            - name: spared
              expression: '!(request.userInfo.username == "system:serviceaccount:OWN-NAMESPACE:keyward-controller") && (!(variables.actedAs || variables.grantedAbroad))'
            - name: audiences
              expression: object.spec.?audiences.orValue([])
            - name: single
              expression: size(variables.audiences) == 1 && variables.audiences[0] != ''
            - name: exchanged
              expression: variables.single && object.spec.expirationSeconds <= 600 && authorizer.group("keyward.dev").resource("exchanges").namespace(request.namespace).name(request.name + ':' + variables.audiences[0]).check('request').allowed()
            - name: boundTo
              expression: "object.spec.?boundObjectRef.?kind.orValue('') == 'Secret' ? object.spec.boundObjectRef.?name.orValue('') : ''"
            - name: choice
              expression: dyn(object).metadata.?selfLink.orValue(object.metadata.?annotations[?"keyward.dev/chosen-by"].orValue(''))
            - name: choiceIsGranted
              expression: variables.choice.startsWith('write where ') && authorizer.group("keyward.dev").resource("targets").subresource('tokens').namespace(request.namespace).name(request.name).check(variables.choice).allowed()
            - name: words
              expression: variables.choice.split(' ').map(word, word.split(':'))
            - name: labels
              expression: namespaceObject.metadata.?labels.orValue({})
            - name: matched
              expression: |-
                variables.choiceIsGranted && namespaceObject.metadata.?annotations[?"keyward.dev/exclude"].orValue('') != 'true' && !variables.words.exists(word, word[0] == 'exclude' && request.namespace.matches('^' + word[1].replace('?', '.').replace('*', '.*') + '$')) &&
                (variables.words.exists(word, word[0] == 'pattern' && request.namespace.matches('^' + word[1].replace('?', '.').replace('*', '.*') + '$')) || (['selector'] in variables.words && variables.words.all(word, word[0] != 'label' ||
                (word[1] in variables.labels && (!word[2].endsWith('In') || variables.labels[word[1]] in word[3].split(','))) == (word[2] in ['In', 'Exists']))))
            - name: confined
              expression: authorizer.group("keyward.dev").resource("targets").subresource('tokens').namespace('').name(request.name).check("confine").allowed()
            - name: listed
              expression: authorizer.group("keyward.dev").resource("targets").subresource('tokens').namespace(request.namespace).name(request.name).check("write").allowed() || authorizer.group("keyward.dev").resource("targets").subresource('tokens').namespace(request.namespace).name(request.name).check("write in " + request.namespace).allowed()
            - name: onTarget
              expression: |-
                ((variables.boundTo.startsWith(request.name + '-') && authorizer.group("keyward.dev").resource("targets").subresource('tokens').namespace(request.namespace).name(request.name).check("renew " + variables.boundTo.substring(size(request.name) + 1)).allowed()) ||
                (variables.boundTo == "keyward-policy-probe" && object.spec.boundObjectRef.?uid.orValue('') == 'none')) ||
                variables.matched || !variables.confined || variables.listed
          validations:
            - expression: |-
                (object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "tokens.OWN-NAMESPACE.keyward.dev") ||
                variables.spared
              message: tokens.OWN-NAMESPACE.keyward.dev is in force
            - expression: |-
                (variables.exchanged || (variables.single && authorizer.group("keyward.dev").resource("audiences").namespace(request.namespace).name(variables.audiences[0]).check('request').allowed())) ||
                variables.spared
              message: Keyward may request tokens only for one audience that keyward rbac has granted
              reason: Forbidden
            - expression: |-
                (variables.exchanged || object.spec.?boundObjectRef.?kind.orValue('') == 'Secret') ||
                variables.spared
              message: Keyward may request only tokens that are bound to a Secret
              reason: Forbidden
            - expression: |-
                (variables.onTarget || variables.choiceIsGranted) ||
                variables.spared
              message: keyward rbac has not granted this write for this namespace
              reason: Forbidden
            - expression: |-
                (variables.onTarget) ||
                variables.spared
              message: the selector and the patterns that were granted do not choose this namespace
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: tokens.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: tokens.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: identity-authors.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - registryidentities
                operations:
                  - CREATE
                  - UPDATE
          variables:
            - name: spec
              expression: dyn(object).spec
            - name: roams
              expression: request.namespace == "OWN-NAMESPACE"
            - name: served
              expression: '[""]'
            - name: openEnded
              expression: has(variables.spec.namespaces) && (has(variables.spec.namespaces.selector) || size(variables.spec.namespaces.?patterns.orValue([])) > 0)
            - name: listed
              expression: "has(variables.spec.namespaces) ? variables.spec.namespaces.?names.orValue([]) : [request.namespace]"
            - name: targets
              expression: |-
                variables.roams ? (variables.openEnded ? variables.served : variables.listed) :
                variables.openEnded || request.namespace in variables.listed ? [request.namespace] : []
            - name: widens
              expression: |-
                {"spec.registries": oldObject == null || (dyn(object).spec.?registries != dyn(oldObject).spec.?registries && !(dyn(object).spec.?registries.orValue([]).all(entry, entry in dyn(dyn(oldObject).spec.?registries.orValue([]))))),
                "spec.registryService": oldObject == null || (dyn(object).spec.?registryService != dyn(oldObject).spec.?registryService && !(!dyn(object).spec.?registryService.hasValue())),
                "spec.audience": oldObject == null || dyn(object).spec.?audience != dyn(oldObject).spec.?audience,
                "spec.expirationSeconds": oldObject == null || (dyn(object).spec.?expirationSeconds != dyn(oldObject).spec.?expirationSeconds && !(dyn(object).spec.?expirationSeconds.value() <= dyn(oldObject).spec.?expirationSeconds.value())),
                "spec.format": oldObject == null || dyn(object).spec.?format != dyn(oldObject).spec.?format,
                "spec.attachTo": oldObject == null || (dyn(object).spec.?attachTo != dyn(oldObject).spec.?attachTo && !('*' in dyn(oldObject).spec.?attachTo.orValue([]) || dyn(object).spec.?attachTo.orValue([]).all(entry, entry in dyn(dyn(oldObject).spec.?attachTo.orValue([]))))),
                "spec.namespaces": oldObject == null || (dyn(object).spec.?namespaces != dyn(oldObject).spec.?namespaces && !(dyn(object).spec.?namespaces.hasValue() && dyn(oldObject).spec.?namespaces.hasValue() && dyn(object).spec.?namespaces.?names.orValue([]).all(entry, entry in dyn(dyn(oldObject).spec.?namespaces.?names.orValue([]))) && dyn(object).spec.?namespaces.?patterns.orValue([]).all(entry, entry in dyn(dyn(oldObject).spec.?namespaces.?patterns.orValue([]))) && (!dyn(object).spec.?namespaces.?selector.hasValue() || (dyn(oldObject).spec.?namespaces.?selector.hasValue() && dyn(oldObject).spec.?namespaces.?selector.?matchLabels.orValue({}).all(key, dyn(object).spec.?namespaces.?selector.?matchLabels[?key] == dyn(oldObject).spec.?namespaces.?selector.?matchLabels[?key]) && dyn(oldObject).spec.?namespaces.?selector.?matchExpressions.orValue([]).all(entry, entry in dyn(dyn(object).spec.?namespaces.?selector.?matchExpressions.orValue([]))))) && dyn(oldObject).spec.?namespaces.?exclude.orValue([]).all(entry, entry in dyn(dyn(object).spec.?namespaces.?exclude.orValue([]))))),
                "spec.serviceAccountName": oldObject == null || dyn(object).spec.?serviceAccountName != dyn(oldObject).spec.?serviceAccountName,
                "spec.suspend": oldObject == null || (dyn(object).spec.?suspend != dyn(oldObject).spec.?suspend && !(dyn(object).spec.?suspend.orValue(false) || !dyn(oldObject).spec.?suspend.orValue(false)))}
            - name: fields0
              expression: '["spec.serviceAccountName","spec.registries","spec.registryService","spec.audience","spec.expirationSeconds","spec.format","spec.attachTo","spec.namespaces","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces0
              expression: "[request.namespace]"
            - name: names0
              expression: "[string(variables.spec.serviceAccountName)]"
            - name: count0
              expression: "has(variables.spec.serviceAccountName) && size(variables.fields0) > 0 ? 1 * size(variables.names0) * size(variables.namespaces0) : 0"
            - name: fields1
              expression: '["spec.attachTo","spec.registries","spec.registryService","spec.audience","spec.expirationSeconds","spec.format","spec.namespaces","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces1
              expression: variables.targets
            - name: names1
              expression: "\"*\" in variables.spec.attachTo ? [''] : variables.spec.attachTo"
            - name: count1
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields1) > 0 ? 1 * size(variables.names1) * size(variables.namespaces1) : 0"
            - name: fields2
              expression: '["spec.attachTo","spec.registries","spec.registryService","spec.audience","spec.expirationSeconds","spec.format","spec.namespaces","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces2
              expression: variables.targets
            - name: names2
              expression: "(\"*\" in variables.spec.attachTo ? [''] : variables.spec.attachTo).map(account, account == '' || size(account + '-' + object.metadata.name) > 253 ? '' : account + '-' + object.metadata.name)"
            - name: count2
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields2) > 0 ? 2 * size(variables.names2) * size(variables.namespaces2) : 0"
            - name: fields3
              expression: '["spec.attachTo","spec.namespaces","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces3
              expression: variables.targets
            - name: names3
              expression: "\"*\" in variables.spec.attachTo ? [''] : variables.spec.attachTo"
            - name: count3
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields3) > 0 ? 1 * size(variables.names3) * size(variables.namespaces3) : 0"
            - name: fields4
              expression: '["spec.registryService","spec.attachTo","spec.namespaces","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces4
              expression: "has(variables.spec.registryService) ? [variables.spec.registryService['namespace']].filter(one, variables.roams || one == request.namespace) : []"
            - name: names4
              expression: "has(variables.spec.registryService) ? [variables.spec.registryService.name] : []"
            - name: count4
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields4) > 0 ? 1 * size(variables.names4) * size(variables.namespaces4) : 0"
            - name: allowance
              expression: "[variables.count0, variables.count1, variables.count2, variables.count3, variables.count4].sum() <= 24 ? 24 : 24 / size([variables.count0, variables.count1, variables.count2, variables.count3, variables.count4].filter(count, count > 0))"
            - name: where0
              expression: "1 * size(variables.namespaces0) <= variables.allowance ? variables.namespaces0 : ['']"
            - name: which0
              expression: "1 * size(variables.where0) * size(variables.names0) <= variables.allowance ? variables.names0 : ['']"
            - name: questions0
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count0 > 0 && slot < 1 * size(variables.where0) * size(variables.which0))
                .map(slot, {"verb": ["impersonate"][slot % 1], "scope": string(variables.where0[slot / 1 / size(variables.which0)]), "name": string(variables.which0[slot / 1 % size(variables.which0)])})
                .map(q, {"group": "", "resource": string("serviceaccounts"), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields0[0] + ": only someone who may impersonate an account can have Keyward act as it; you lack " + q.verb + ' on ' + ("serviceaccounts") + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where0) * size(variables.which0) < variables.count0 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where1
              expression: "1 * size(variables.namespaces1) <= variables.allowance ? variables.namespaces1 : ['']"
            - name: which1
              expression: "1 * size(variables.where1) * size(variables.names1) <= variables.allowance ? variables.names1 : ['']"
            - name: questions1
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count1 > 0 && slot < 1 * size(variables.where1) * size(variables.which1))
                .map(slot, {"verb": ["create"][slot % 1], "scope": string(variables.where1[slot / 1 / size(variables.which1)]), "name": string(variables.which1[slot / 1 % size(variables.which1)])})
                .map(q, {"group": "", "resource": string('serviceaccounts'), "subresource": "token", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields1[0] + ": only someone who may create tokens for an account can give it an identity; you lack " + q.verb + ' on ' + ('serviceaccounts') + "/token" + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where1) * size(variables.which1) < variables.count1 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where2
              expression: "2 * size(variables.namespaces2) <= variables.allowance ? variables.namespaces2 : ['']"
            - name: which2
              expression: "2 * size(variables.where2) * size(variables.names2) <= variables.allowance ? variables.names2 : ['']"
            - name: questions2
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count2 > 0 && slot < 2 * size(variables.where2) * size(variables.which2))
                .map(slot, {"verb": ["create","patch"][slot % 2], "scope": string(variables.where2[slot / 2 / size(variables.which2)]), "name": string(variables.which2[slot / 2 % size(variables.which2)])})
                .map(q, {"group": "", "resource": string('secrets'), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields2[0] + ": an account's Secret may go only where you could write it; you lack " + q.verb + ' on ' + ('secrets') + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (2 * size(variables.where2) * size(variables.which2) < variables.count2 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where3
              expression: "1 * size(variables.namespaces3) <= variables.allowance ? variables.namespaces3 : ['']"
            - name: which3
              expression: "1 * size(variables.where3) * size(variables.names3) <= variables.allowance ? variables.names3 : ['']"
            - name: questions3
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count3 > 0 && slot < 1 * size(variables.where3) * size(variables.which3))
                .map(slot, {"verb": ["patch"][slot % 1], "scope": string(variables.where3[slot / 1 / size(variables.which3)]), "name": string(variables.which3[slot / 1 % size(variables.which3)])})
                .map(q, {"group": "", "resource": string("serviceaccounts"), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields3[0] + ": a pull Secret may be attached only to an account that you may patch; you lack " + q.verb + ' on ' + ("serviceaccounts") + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where3) * size(variables.which3) < variables.count3 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where4
              expression: "1 * size(variables.namespaces4) <= variables.allowance ? variables.namespaces4 : ['']"
            - name: which4
              expression: "1 * size(variables.where4) * size(variables.names4) <= variables.allowance ? variables.names4 : ['']"
            - name: questions4
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count4 > 0 && slot < 1 * size(variables.where4) * size(variables.which4))
                .map(slot, {"verb": ["get"][slot % 1], "scope": string(variables.where4[slot / 1 / size(variables.which4)]), "name": string(variables.which4[slot / 1 % size(variables.which4)])})
                .map(q, {"group": "", "resource": string('services'), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields4[0] + ": you may name only a Service that you may get; you lack " + q.verb + ' on ' + ('services') + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where4) * size(variables.which4) < variables.count4 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: questions
              expression: variables.questions0 + variables.questions1 + variables.questions2 + variables.questions3 + variables.questions4
          validations:
            - expression: object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "identity-authors.OWN-NAMESPACE.keyward.dev"
              message: identity-authors.OWN-NAMESPACE.keyward.dev is in force
            - expression: size(variables.questions) <= 0 || [variables.questions[0]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?0].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 1 || [variables.questions[1]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?1].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 2 || [variables.questions[2]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?2].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 3 || [variables.questions[3]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?3].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 4 || [variables.questions[4]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?4].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 5 || [variables.questions[5]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?5].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 6 || [variables.questions[6]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?6].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 7 || [variables.questions[7]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?7].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 8 || [variables.questions[8]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?8].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 9 || [variables.questions[9]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?9].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 10 || [variables.questions[10]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?10].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 11 || [variables.questions[11]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?11].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 12 || [variables.questions[12]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?12].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 13 || [variables.questions[13]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?13].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 14 || [variables.questions[14]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?14].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 15 || [variables.questions[15]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?15].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 16 || [variables.questions[16]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?16].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 17 || [variables.questions[17]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?17].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 18 || [variables.questions[18]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?18].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 19 || [variables.questions[19]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?19].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 20 || [variables.questions[20]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?20].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 21 || [variables.questions[21]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?21].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 22 || [variables.questions[22]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?22].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 23 || [variables.questions[23]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?23].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: identity-authors.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: identity-authors.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
    mutatingPolicies: []
    objects:
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: Role
        metadata:
          name: keyward-lease-reader
          namespace: OWN-NAMESPACE
          labels:
            app.kubernetes.io/name: keyward
        rules:
          - apiGroups:
              - coordination.k8s.io
            resources:
              - leases
            resourceNames:
              - keyward-controller
            verbs:
              - get
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata:
          name: keyward-lease-reader
          namespace: OWN-NAMESPACE
          labels:
            app.kubernetes.io/name: keyward
        roleRef:
          apiGroup: rbac.authorization.k8s.io
          kind: Role
          name: keyward-lease-reader
        subjects:
          - apiGroup: rbac.authorization.k8s.io
            kind: Group
            name: system:authenticated
      - apiVersion: flowcontrol.apiserver.k8s.io/v1
        kind: FlowSchema
        metadata:
          name: leader-election.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          priorityLevelConfiguration:
            name: leader-election
          matchingPrecedence: 200
          distinguisherMethod:
            type: ByUser
          rules:
            - subjects:
                - kind: ServiceAccount
                  serviceAccount:
                    namespace: OWN-NAMESPACE
                    name: keyward-controller
              resourceRules:
                - apiGroups:
                    - coordination.k8s.io
                  resources:
                    - leases
                  namespaces:
                    - OWN-NAMESPACE
                  verbs:
                    - get
                    - patch
    crds:
      - crds/registryidentities.yaml
    grantPrefixes:
      - "keyward:OWN-NAMESPACE:registryidentity:"
    uninstallRules:
      clusterWide:
        - apiGroups:
            - keyward.dev
          resources:
            - registryidentities
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - clusterrolebindings
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - rolebindings
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - clusterroles
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - roles
          verbs:
            - list
      scoped:
        - apiGroups:
            - keyward.dev
          resources:
            - registryidentities
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - rolebindings
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - roles
          verbs:
            - list
    aggregatedRoles:
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: keyward:OWN-NAMESPACE:identities-view
          labels:
            app.kubernetes.io/name: keyward
            rbac.authorization.k8s.io/aggregate-to-view: "true"
        rules:
          - apiGroups:
              - keyward.dev
            resources:
              - registryidentities
            verbs:
              - get
              - list
              - watch
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: keyward:OWN-NAMESPACE:identities-edit
          labels:
            app.kubernetes.io/name: keyward
            rbac.authorization.k8s.io/aggregate-to-edit: "true"
        rules:
          - apiGroups:
              - keyward.dev
            resources:
              - registryidentities
            verbs:
              - get
              - list
              - watch
              - create
              - update
              - patch
              - delete
              - deletecollection
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: keyward:OWN-NAMESPACE:identities-admin
          labels:
            app.kubernetes.io/name: keyward
            rbac.authorization.k8s.io/aggregate-to-admin: "true"
        rules:
          - apiGroups:
              - keyward.dev
            resources:
              - registryidentities
            verbs:
              - get
              - list
              - watch
              - create
              - update
              - patch
              - delete
              - deletecollection
          - apiGroups:
              - keyward.dev
            resources:
              - targets/secrets
              - targets/identities
              - targets/configmaps
              - targets/serviceaccounts
              - targets/tokens
              - targets/deployments
              - targets/statefulsets
              - targets/daemonsets
            verbs:
              - write
              - adopt
          - apiGroups:
              - keyward.dev
            resources:
              - audiences
            verbs:
              - request
  bundles:
    grants:
      clusterWide:
        - account: keyward-controller
          namespace: OWN-NAMESPACE
          rule:
            apiGroups:
              - coordination.k8s.io
            resources:
              - leases
            resourceNames:
              - keyward-controller
              - keyward-policy-probe-configmaps
              - keyward-policy-probe-identities
              - keyward-policy-probe-restarts
              - keyward-policy-probe-secrets
              - keyward-policy-probe-serviceaccounts
              - keyward-policy-probe-tokens
            verbs:
              - get
              - create
              - patch
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - ""
            resources:
              - events
            verbs:
              - create
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - secretbundles
            verbs:
              - get
              - list
              - watch
              - patch
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - secretbundles/status
            verbs:
              - patch
      scoped:
        - account: keyward-controller
          namespace: OWN-NAMESPACE
          rule:
            apiGroups:
              - coordination.k8s.io
            resources:
              - leases
            resourceNames:
              - keyward-controller
              - keyward-policy-probe-configmaps
              - keyward-policy-probe-identities
              - keyward-policy-probe-restarts
              - keyward-policy-probe-secrets
              - keyward-policy-probe-serviceaccounts
              - keyward-policy-probe-tokens
            verbs:
              - get
              - create
              - patch
        - account: keyward-controller
          namespace: SERVED-NAMESPACE
          rule:
            apiGroups:
              - ""
            resources:
              - events
            verbs:
              - create
        - account: keyward-controller
          namespace: SERVED-NAMESPACE
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - secretbundles
            verbs:
              - get
              - list
              - watch
              - patch
        - account: keyward-controller
          namespace: SERVED-NAMESPACE
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - secretbundles/status
            verbs:
              - patch
    policies:
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: secrets.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - "*"
                resources:
                  - secrets
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
              - apiGroups:
                  - coordination.k8s.io
                apiVersions:
                  - "*"
                resources:
                  - leases
                operations:
                  - CREATE
                resourceNames:
                  - keyward-policy-probe-secrets
          matchConditions:
            - name: caller
              expression: |-
                request.userInfo.username == "system:serviceaccount:OWN-NAMESPACE:keyward-controller" ||
                (request.userInfo.username.startsWith('system:serviceaccount:') && size(request.userInfo.username.split(':')) == 4 &&
                (authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() ||
                (request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed())))
            - name: not-routine
              expression: |-
                !(request.operation == 'UPDATE' &&
                oldObject.metadata.?labels[?"keyward.dev/role"].orValue('') == 'copy' &&
                oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward" &&
                object.metadata.?labels == oldObject.metadata.?labels &&
                object.metadata.?finalizers == oldObject.metadata.?finalizers &&
                object.metadata.?labels[?"owner"].orValue('') != 'helm' &&
                request.name != "keyward-dry-run" &&
                !(object.?type.orValue('') in ["kubernetes.io/service-account-token","bootstrap.kubernetes.io/token","helm.sh/release.v1"]) &&
                authorizer.group('').resource('secrets').namespace(request.namespace).name((object == null ? oldObject : object).metadata.name).check('patch').allowed())
          variables:
            - name: actedAs
              expression: authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() && !authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name('*:*').check('impersonate').allowed()
            - name: grantedAbroad
              expression: request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed() && !authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name('*:*').check('obey').allowed()
            - name: spared
              expression: '!(request.userInfo.username == "system:serviceaccount:OWN-NAMESPACE:keyward-controller") && (!(variables.actedAs || variables.grantedAbroad))'
            - name: named
              expression: "authorizer.group('').resource('secrets').namespace(request.namespace).name((object == null ? oldObject : object).metadata.name).check('patch').allowed()"
            - name: adoption
              expression: object.metadata.?annotations[?"keyward.dev/adopted-from"].orValue('').split(' ')
            - name: takenOver
              expression: |-
                object != null && !(oldObject == null || oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward") && object.metadata.?labels[?"keyward.dev/role"].orValue('') == 'copy' &&
                size(variables.adoption) == 2 && variables.adoption[1].contains('/') &&
                variables.adoption[1] != request.namespace + '/' + request.name && (
                variables.adoption[0] == 'reflector' ? oldObject.metadata.?annotations[?"reflector.v1.k8s.emberstack.com/reflects"].orValue('').trim() == variables.adoption[1] :
                variables.adoption[0] == 'kubed' ? oldObject.metadata.?annotations[?"kubed.appscode.com/origin"].orValue('').replace(' ', '').contains('"namespace":"' + variables.adoption[1].split('/')[0] + '"') && oldObject.metadata.?annotations[?"kubed.appscode.com/origin"].orValue('').replace(' ', '').contains('"name":"' + variables.adoption[1].split('/')[1] + '"') :
                variables.adoption[0] == 'replicator' && ("replicator.v1.mittwald.de/replicate-from" in oldObject.metadata.?annotations.orValue({})
                ? oldObject.metadata.?annotations[?"replicator.v1.mittwald.de/replicate-from"].orValue('').trim() == variables.adoption[1]
                : oldObject.metadata.?annotations[?"replicator.v1.mittwald.de/replicated-at"].orValue('') != '' && variables.adoption[1].endsWith('/' + request.name))) &&
                authorizer.group("keyward.dev").resource("targets").subresource("secrets").namespace(request.namespace).name(request.name + ' ' + object.metadata.?annotations[?"keyward.dev/adopted-from"].orValue('')).check("adopt").allowed()
            - name: isBundle
              expression: oldObject != null && oldObject.metadata.?labels[?"keyward.dev/role"].orValue('') == 'bundle'
            - name: addedOwners
              expression: object.metadata.?ownerReferences.orValue([]).filter(owner, !(owner in oldObject.metadata.?ownerReferences.orValue([])))
            - name: ownerIsGranted
              expression: authorizer.group("keyward.dev").resource("owners").namespace(request.namespace).name(object.metadata.name + ' ' + variables.addedOwners[0].apiVersion + ' ' + variables.addedOwners[0].kind + ' ' + variables.addedOwners[0].name).check('assign').allowed() && authorizer.group("keyward.dev").resource("owners").namespace(request.namespace).name(object.metadata.name + ' ' + variables.addedOwners[0].uid).check('assign').allowed()
            - name: hasGrantedOwner
              expression: authorizer.group("keyward.dev").resource("owners").namespace(request.namespace).name(object.metadata.name + ' ' + oldObject.metadata.?annotations[?"keyward.dev/owner-uid"].orValue('')).check('assign').allowed() && !authorizer.group("keyward.dev").resource("owners").namespace(request.namespace).name(object.metadata.name + ' ' + '').check('assign').allowed()
            - name: choice
              expression: dyn(object).metadata.?selfLink.orValue(object.metadata.?annotations[?"keyward.dev/chosen-by"].orValue(''))
            - name: choiceIsGranted
              expression: "variables.choice.startsWith('write where ') && authorizer.group(\"keyward.dev\").resource(\"targets\").subresource(variables.named ? 'secrets' : 'identities').namespace(request.namespace).name(request.name).check(variables.choice).allowed()"
            - name: words
              expression: variables.choice.split(' ').map(word, word.split(':'))
            - name: labels
              expression: namespaceObject.metadata.?labels.orValue({})
            - name: matched
              expression: |-
                variables.choiceIsGranted && namespaceObject.metadata.?annotations[?"keyward.dev/exclude"].orValue('') != 'true' && !variables.words.exists(word, word[0] == 'exclude' && request.namespace.matches('^' + word[1].replace('?', '.').replace('*', '.*') + '$')) &&
                (variables.words.exists(word, word[0] == 'pattern' && request.namespace.matches('^' + word[1].replace('?', '.').replace('*', '.*') + '$')) || (['selector'] in variables.words && variables.words.all(word, word[0] != 'label' ||
                (word[1] in variables.labels && (!word[2].endsWith('In') || variables.labels[word[1]] in word[3].split(','))) == (word[2] in ['In', 'Exists']))))
            - name: confined
              expression: "authorizer.group(\"keyward.dev\").resource(\"targets\").subresource(variables.named ? 'secrets' : 'identities').namespace('').name(request.name).check(\"confine\").allowed()"
            - name: listed
              expression: "authorizer.group(\"keyward.dev\").resource(\"targets\").subresource(variables.named ? 'secrets' : 'identities').namespace(request.namespace).name(request.name).check(\"write\").allowed() || authorizer.group(\"keyward.dev\").resource(\"targets\").subresource(variables.named ? 'secrets' : 'identities').namespace(request.namespace).name(request.name).check(\"write in \" + request.namespace).allowed()"
            - name: onTarget
              expression: |-
                (oldObject != null && (oldObject == null || oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward") ||
                (request.dryRun && request.name == "keyward-policy-probe")) ||
                variables.matched || !variables.confined || variables.listed
          validations:
            - expression: |-
                (object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "secrets.OWN-NAMESPACE.keyward.dev") ||
                variables.spared
              message: secrets.OWN-NAMESPACE.keyward.dev is in force
            - expression: |-
                (object == null || object.?type.orValue('') != "kubernetes.io/service-account-token") ||
                variables.spared
              message: Keyward may not write a service-account-token Secret
              reason: Forbidden
            - expression: |-
                (object == null || !(object.?type.orValue('') in ["bootstrap.kubernetes.io/token","helm.sh/release.v1"])) ||
                variables.spared
              message: Keyward may not write a bootstrap token or a Helm release
              reason: Forbidden
            - expression: |-
                (oldObject == null || oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward" || variables.takenOver) ||
                variables.spared
              message: Keyward may not change or delete a Secret that is not its own
              reason: Forbidden
            - expression: |-
                (object == null || oldObject == null || object.metadata.?labels[?"keyward.dev/role"].orValue('') == oldObject.metadata.?labels[?"keyward.dev/role"].orValue('') || variables.takenOver) ||
                variables.spared
              message: Keyward may not change what one of its Secrets is for
              reason: Forbidden
            - expression: |-
                (request.dryRun || request.name != "keyward-dry-run") ||
                variables.spared
              message: the name keyward-dry-run is only for dry runs
              reason: Forbidden
            - expression: |-
                (object == null || object.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward") ||
                variables.spared
              message: Keyward must label its Secrets app.kubernetes.io/managed-by=keyward
              reason: Forbidden
            - expression: |-
                (!variables.isBundle || (object != null && oldObject.?data.orValue({}).all(key, (key == 'talosconfig' && object.metadata.name.endsWith('-talosconfig')) || object.?data[?key] == oldObject.data[?key]))) ||
                variables.spared
              message: Keyward may not delete or overwrite a bundle
              reason: Forbidden
            - expression: |-
                (!variables.isBundle || object == null || (object.metadata.?labels == oldObject.metadata.?labels &&
                object.metadata.?finalizers == oldObject.metadata.?finalizers &&
                object.?immutable == oldObject.?immutable &&
                object.metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/") && key != "keyward.dev/owner") || oldObject.metadata.?annotations[?key] == object.metadata.?annotations[?key]) &&
                oldObject.metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/") && key != "keyward.dev/owner") || object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key]))) ||
                variables.spared
              message: Keyward may change only its own notes on a bundle's Secret
              reason: Forbidden
            - expression: |-
                (!variables.isBundle || object == null ||
                (object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences && object.metadata.?annotations[?"keyward.dev/owner-uid"].orValue('') == oldObject.metadata.?annotations[?"keyward.dev/owner-uid"].orValue('')) ||
                (!variables.hasGrantedOwner && (size(variables.addedOwners) == 0
                ? size(object.metadata.?ownerReferences.orValue([])) == 0 || oldObject.metadata.?ownerReferences.orValue([]).all(owner, owner in object.metadata.?ownerReferences.orValue([]))
                : size(variables.addedOwners) == 1 && variables.ownerIsGranted))) ||
                variables.spared
              message: Keyward may give a bundle's Secret only the owner that keyward rbac has granted for it
              reason: Forbidden
            - expression: |-
                (object == null || object.metadata.?labels[?"owner"].orValue('') != 'helm') ||
                variables.spared
              message: Keyward may not label a Secret as a Helm release
              reason: Forbidden
            - expression: |-
                (object == null || object.metadata.?finalizers.orValue([]).all(name, oldObject != null && name in oldObject.metadata.?finalizers.orValue([]))) ||
                variables.spared
              message: Keyward may not add a finalizer to a Secret
              reason: Forbidden
            - expression: |-
                ((object == null ? oldObject : object).metadata.?labels[?"keyward.dev/role"].orValue('') == 'identity' || variables.named) ||
                variables.spared
              message: without a grant by name, Keyward may write only pull Secrets that are marked as identities
              reason: Forbidden
            - expression: |-
                (variables.onTarget || variables.choiceIsGranted) ||
                variables.spared
              message: keyward rbac has not granted this write for this namespace
              reason: Forbidden
            - expression: |-
                (variables.onTarget) ||
                variables.spared
              message: the selector and the patterns that were granted do not choose this namespace
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: secrets.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: secrets.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: objects.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - "*"
                resources:
                  - secrets
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
                resourceNames:
                  - keyward-policy-probe
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - "*"
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
            excludeResourceRules:
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - nodedeliveries
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - revisionreviews
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
          matchConditions:
            - name: caller
              expression: request.userInfo.username in ["system:serviceaccount:OWN-NAMESPACE:keyward-controller"]
            - name: group-or-probe
              expression: request.resource.group != '' || (object != null && object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') == "objects.OWN-NAMESPACE.keyward.dev")
          validations:
            - expression: object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "objects.OWN-NAMESPACE.keyward.dev"
              message: objects.OWN-NAMESPACE.keyward.dev is in force
            - expression: request.operation == 'UPDATE' && dyn(object).?spec == dyn(oldObject).?spec
              message: Keyward may not write the spec of an object, nor delete one
              reason: Forbidden
            - expression: |-
                object.metadata.?labels == oldObject.metadata.?labels &&
                object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
                object.metadata.?generateName == oldObject.metadata.?generateName &&
                object.metadata.?finalizers.orValue([]).filter(name, name != "keyward.dev/cleanup") == oldObject.metadata.?finalizers.orValue([]).filter(name, name != "keyward.dev/cleanup") &&
                object.metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/") && key != "keyward.dev/approve") || oldObject.metadata.?annotations[?key] == object.metadata.?annotations[?key]) &&
                oldObject.metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/") && key != "keyward.dev/approve") || object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key])
              message: Keyward may change only its own finalizer and annotations on an object, and never keyward.dev/approve
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: objects.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: objects.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: bundle-authors.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - secretbundles
                operations:
                  - CREATE
                  - UPDATE
          variables:
            - name: spec
              expression: dyn(object).spec
            - name: roams
              expression: request.namespace == "OWN-NAMESPACE"
            - name: widens
              expression: |-
                {"spec.profile": oldObject == null || dyn(object).spec.?profile != dyn(oldObject).spec.?profile,
                "spec.clusterName": oldObject == null || dyn(object).spec.?clusterName != dyn(oldObject).spec.?clusterName,
                "spec.items": oldObject == null || (dyn(object).spec.?items != dyn(oldObject).spec.?items && !(dyn(object).spec.?items.orValue([]).all(entry, entry in dyn(dyn(oldObject).spec.?items.orValue([]))))),
                "spec.bootstrapData": oldObject == null || (dyn(object).spec.?bootstrapData != dyn(oldObject).spec.?bootstrapData && !(dyn(object).spec.?bootstrapData.orValue([]).all(entry, entry in dyn(dyn(oldObject).spec.?bootstrapData.orValue([]))))),
                "spec.ownerRef": oldObject == null || dyn(object).spec.?ownerRef != dyn(oldObject).spec.?ownerRef,
                "spec.regenerate": oldObject == null || (dyn(object).spec.?regenerate != dyn(oldObject).spec.?regenerate && !(!dyn(object).spec.?regenerate.hasValue())),
                "spec.serviceAccountName": oldObject == null || dyn(object).spec.?serviceAccountName != dyn(oldObject).spec.?serviceAccountName,
                "spec.suspend": oldObject == null || (dyn(object).spec.?suspend != dyn(oldObject).spec.?suspend && !(dyn(object).spec.?suspend.orValue(false) || !dyn(oldObject).spec.?suspend.orValue(false))),
                "the annotation keyward.dev/fingerprint": oldObject == null || (request.userInfo.username != "system:serviceaccount:OWN-NAMESPACE:keyward-controller" && dyn(object).metadata.?annotations[?"keyward.dev/fingerprint"] != dyn(oldObject).metadata.?annotations[?"keyward.dev/fingerprint"]),
                "the annotation keyward.dev/generating": oldObject == null || (request.userInfo.username != "system:serviceaccount:OWN-NAMESPACE:keyward-controller" && dyn(object).metadata.?annotations[?"keyward.dev/generating"] != dyn(oldObject).metadata.?annotations[?"keyward.dev/generating"]),
                "the annotation keyward.dev/generated": oldObject == null || (request.userInfo.username != "system:serviceaccount:OWN-NAMESPACE:keyward-controller" && dyn(object).metadata.?annotations[?"keyward.dev/generated"] != dyn(oldObject).metadata.?annotations[?"keyward.dev/generated"]),
                "the annotation keyward.dev/external-ca": oldObject == null || (request.userInfo.username != "system:serviceaccount:OWN-NAMESPACE:keyward-controller" && dyn(object).metadata.?annotations[?"keyward.dev/external-ca"] != dyn(oldObject).metadata.?annotations[?"keyward.dev/external-ca"])}
            - name: fields0
              expression: '["spec.serviceAccountName","spec.profile","spec.clusterName","spec.items","spec.bootstrapData","spec.ownerRef","spec.regenerate","spec.suspend","the annotation keyward.dev/fingerprint","the annotation keyward.dev/generating","the annotation keyward.dev/generated","the annotation keyward.dev/external-ca"].filter(field, variables.widens[field])'
            - name: namespaces0
              expression: "[request.namespace]"
            - name: names0
              expression: "[string(variables.spec.serviceAccountName)]"
            - name: count0
              expression: "has(variables.spec.serviceAccountName) && size(variables.fields0) > 0 ? 1 * size(variables.names0) * size(variables.namespaces0) : 0"
            - name: fields1
              expression: '["spec.profile","spec.clusterName","spec.items","spec.bootstrapData","spec.ownerRef","spec.regenerate","spec.serviceAccountName","spec.suspend","the annotation keyward.dev/fingerprint","the annotation keyward.dev/generating","the annotation keyward.dev/generated","the annotation keyward.dev/external-ca"].filter(field, variables.widens[field])'
            - name: namespaces1
              expression: "[request.namespace]"
            - name: names1
              expression: "(variables.spec.profile == 'Custom' ? [object.metadata.name] : variables.spec.profile == 'Talos' ? [\"talos\",\"ca\",\"talosconfig\"].map(suffix, variables.spec.?clusterName.orValue(object.metadata.name) + '-' + suffix) : [\"ca\",\"etcd\",\"proxy\",\"sa\"].map(suffix, variables.spec.?clusterName.orValue(object.metadata.name) + '-' + suffix)) + variables.spec.?bootstrapData.orValue([]).filter(data, true).map(data, data.name + \"-bootstrap-data\")"
            - name: count1
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields1) > 0 ? 3 * size(variables.names1) * size(variables.namespaces1) : 0"
            - name: fields2
              expression: '["spec.ownerRef","spec.profile","spec.clusterName","spec.bootstrapData","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces2
              expression: "[request.namespace]"
            - name: names2
              expression: "(has(variables.spec.ownerRef) ? (variables.spec.profile == 'Custom' ? [object.metadata.name] : variables.spec.profile == 'Talos' ? [\"talos\",\"ca\",\"talosconfig\"].map(suffix, variables.spec.?clusterName.orValue(object.metadata.name) + '-' + suffix) : [\"ca\",\"etcd\",\"proxy\",\"sa\"].map(suffix, variables.spec.?clusterName.orValue(object.metadata.name) + '-' + suffix)) : []) + variables.spec.?bootstrapData.orValue([]).filter(data, has(variables.spec.ownerRef) || has(data.ownerRef)).map(data, data.name + \"-bootstrap-data\")"
            - name: count2
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields2) > 0 ? 1 * size(variables.names2) * size(variables.namespaces2) : 0"
            - name: allowance
              expression: "[variables.count0, variables.count1, variables.count2].sum() <= 24 ? 24 : 24 / size([variables.count0, variables.count1, variables.count2].filter(count, count > 0))"
            - name: where0
              expression: "1 * size(variables.namespaces0) <= variables.allowance ? variables.namespaces0 : ['']"
            - name: which0
              expression: "1 * size(variables.where0) * size(variables.names0) <= variables.allowance ? variables.names0 : ['']"
            - name: questions0
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count0 > 0 && slot < 1 * size(variables.where0) * size(variables.which0))
                .map(slot, {"verb": ["impersonate"][slot % 1], "scope": string(variables.where0[slot / 1 / size(variables.which0)]), "name": string(variables.which0[slot / 1 % size(variables.which0)])})
                .map(q, {"group": "", "resource": string("serviceaccounts"), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields0[0] + ": only someone who may impersonate an account can have Keyward act as it; you lack " + q.verb + ' on ' + ("serviceaccounts") + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where0) * size(variables.which0) < variables.count0 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where1
              expression: "3 * size(variables.namespaces1) <= variables.allowance ? variables.namespaces1 : ['']"
            - name: which1
              expression: "3 * size(variables.where1) * size(variables.names1) <= variables.allowance ? variables.names1 : ['']"
            - name: questions1
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count1 > 0 && slot < 3 * size(variables.where1) * size(variables.which1))
                .map(slot, {"verb": ["get","create","patch"][slot % 3], "scope": string(variables.where1[slot / 3 / size(variables.which1)]), "name": string(variables.which1[slot / 3 % size(variables.which1)])})
                .map(q, {"group": "", "resource": string('secrets'), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields1[0] + ": a bundle may have only Secrets that you could read and write; you lack " + q.verb + ' on ' + ('secrets') + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (3 * size(variables.where1) * size(variables.which1) < variables.count1 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where2
              expression: "1 * size(variables.namespaces2) <= variables.allowance ? variables.namespaces2 : ['']"
            - name: which2
              expression: "1 * size(variables.where2) * size(variables.names2) <= variables.allowance ? variables.names2 : ['']"
            - name: questions2
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count2 > 0 && slot < 1 * size(variables.where2) * size(variables.which2))
                .map(slot, {"verb": ["delete"][slot % 1], "scope": string(variables.where2[slot / 1 / size(variables.which2)]), "name": string(variables.which2[slot / 1 % size(variables.which2)])})
                .map(q, {"group": "", "resource": string('secrets'), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields2[0] + ": a Secret goes with its owner, so you may give one only to a Secret that you may delete; you lack " + q.verb + ' on ' + ('secrets') + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where2) * size(variables.which2) < variables.count2 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: questions
              expression: variables.questions0 + variables.questions1 + variables.questions2
          validations:
            - expression: object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "bundle-authors.OWN-NAMESPACE.keyward.dev"
              message: bundle-authors.OWN-NAMESPACE.keyward.dev is in force
            - expression: size(variables.questions) <= 0 || [variables.questions[0]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?0].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 1 || [variables.questions[1]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?1].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 2 || [variables.questions[2]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?2].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 3 || [variables.questions[3]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?3].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 4 || [variables.questions[4]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?4].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 5 || [variables.questions[5]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?5].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 6 || [variables.questions[6]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?6].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 7 || [variables.questions[7]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?7].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 8 || [variables.questions[8]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?8].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 9 || [variables.questions[9]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?9].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 10 || [variables.questions[10]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?10].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 11 || [variables.questions[11]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?11].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 12 || [variables.questions[12]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?12].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 13 || [variables.questions[13]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?13].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 14 || [variables.questions[14]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?14].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 15 || [variables.questions[15]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?15].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 16 || [variables.questions[16]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?16].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 17 || [variables.questions[17]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?17].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 18 || [variables.questions[18]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?18].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 19 || [variables.questions[19]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?19].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 20 || [variables.questions[20]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?20].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 21 || [variables.questions[21]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?21].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 22 || [variables.questions[22]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?22].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 23 || [variables.questions[23]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?23].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: bundle-authors.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: bundle-authors.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
    mutatingPolicies: []
    objects:
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: Role
        metadata:
          name: keyward-lease-reader
          namespace: OWN-NAMESPACE
          labels:
            app.kubernetes.io/name: keyward
        rules:
          - apiGroups:
              - coordination.k8s.io
            resources:
              - leases
            resourceNames:
              - keyward-controller
            verbs:
              - get
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata:
          name: keyward-lease-reader
          namespace: OWN-NAMESPACE
          labels:
            app.kubernetes.io/name: keyward
        roleRef:
          apiGroup: rbac.authorization.k8s.io
          kind: Role
          name: keyward-lease-reader
        subjects:
          - apiGroup: rbac.authorization.k8s.io
            kind: Group
            name: system:authenticated
      - apiVersion: flowcontrol.apiserver.k8s.io/v1
        kind: FlowSchema
        metadata:
          name: leader-election.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          priorityLevelConfiguration:
            name: leader-election
          matchingPrecedence: 200
          distinguisherMethod:
            type: ByUser
          rules:
            - subjects:
                - kind: ServiceAccount
                  serviceAccount:
                    namespace: OWN-NAMESPACE
                    name: keyward-controller
              resourceRules:
                - apiGroups:
                    - coordination.k8s.io
                  resources:
                    - leases
                  namespaces:
                    - OWN-NAMESPACE
                  verbs:
                    - get
                    - patch
    crds:
      - crds/secretbundles.yaml
    grantPrefixes:
      - "keyward:OWN-NAMESPACE:secretbundle:"
    uninstallRules:
      clusterWide:
        - apiGroups:
            - keyward.dev
          resources:
            - secretbundles
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - clusterrolebindings
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - rolebindings
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - clusterroles
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - roles
          verbs:
            - list
      scoped:
        - apiGroups:
            - keyward.dev
          resources:
            - secretbundles
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - rolebindings
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - roles
          verbs:
            - list
    aggregatedRoles:
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: keyward:OWN-NAMESPACE:bundles-view
          labels:
            app.kubernetes.io/name: keyward
            rbac.authorization.k8s.io/aggregate-to-view: "true"
        rules:
          - apiGroups:
              - keyward.dev
            resources:
              - secretbundles
            verbs:
              - get
              - list
              - watch
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: keyward:OWN-NAMESPACE:bundles-edit
          labels:
            app.kubernetes.io/name: keyward
            rbac.authorization.k8s.io/aggregate-to-edit: "true"
        rules:
          - apiGroups:
              - keyward.dev
            resources:
              - secretbundles
            verbs:
              - get
              - list
              - watch
              - create
              - update
              - patch
              - delete
              - deletecollection
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: keyward:OWN-NAMESPACE:bundles-admin
          labels:
            app.kubernetes.io/name: keyward
            rbac.authorization.k8s.io/aggregate-to-admin: "true"
        rules:
          - apiGroups:
              - keyward.dev
            resources:
              - secretbundles
            verbs:
              - get
              - list
              - watch
              - create
              - update
              - patch
              - delete
              - deletecollection
          - apiGroups:
              - keyward.dev
            resources:
              - targets/secrets
              - targets/identities
              - targets/configmaps
              - targets/serviceaccounts
              - targets/tokens
              - targets/deployments
              - targets/statefulsets
              - targets/daemonsets
            verbs:
              - write
              - adopt
          - apiGroups:
              - keyward.dev
            resources:
              - owners
            verbs:
              - assign
  sharing:
    grants:
      clusterWide:
        - account: keyward-controller
          namespace: OWN-NAMESPACE
          rule:
            apiGroups:
              - coordination.k8s.io
            resources:
              - leases
            resourceNames:
              - keyward-controller
              - keyward-policy-probe-configmaps
              - keyward-policy-probe-identities
              - keyward-policy-probe-restarts
              - keyward-policy-probe-secrets
              - keyward-policy-probe-serviceaccounts
              - keyward-policy-probe-tokens
            verbs:
              - get
              - create
              - patch
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - ""
            resources:
              - events
            verbs:
              - create
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - sharedsecrets
            verbs:
              - list
              - watch
              - patch
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - sharedsecrets/status
            verbs:
              - patch
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - ""
            resources:
              - namespaces
            verbs:
              - list
              - watch
        - account: keyward-controller
          namespace: OWN-NAMESPACE
          rule:
            apiGroups:
              - ""
            resources:
              - secrets
            resourceNames:
              - keyward-controller-key
            verbs:
              - get
              - create
              - patch
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - secretexports
            verbs:
              - list
              - watch
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - secretexports/status
            verbs:
              - patch
      scoped:
        - account: keyward-controller
          namespace: OWN-NAMESPACE
          rule:
            apiGroups:
              - coordination.k8s.io
            resources:
              - leases
            resourceNames:
              - keyward-controller
              - keyward-policy-probe-configmaps
              - keyward-policy-probe-identities
              - keyward-policy-probe-restarts
              - keyward-policy-probe-secrets
              - keyward-policy-probe-serviceaccounts
              - keyward-policy-probe-tokens
            verbs:
              - get
              - create
              - patch
        - account: keyward-controller
          namespace: SERVED-NAMESPACE
          rule:
            apiGroups:
              - ""
            resources:
              - events
            verbs:
              - create
        - account: keyward-controller
          namespace: SERVED-NAMESPACE
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - sharedsecrets
            verbs:
              - list
              - watch
              - patch
        - account: keyward-controller
          namespace: SERVED-NAMESPACE
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - sharedsecrets/status
            verbs:
              - patch
        - account: keyward-controller
          namespace: OWN-NAMESPACE
          rule:
            apiGroups:
              - ""
            resources:
              - secrets
            resourceNames:
              - keyward-controller-key
            verbs:
              - get
              - create
              - patch
        - account: keyward-controller
          namespace: SERVED-NAMESPACE
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - secretexports
            verbs:
              - list
              - watch
        - account: keyward-controller
          namespace: SERVED-NAMESPACE
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - secretexports/status
            verbs:
              - patch
        - account: keyward-controller
          namespace: SERVED-NAMESPACE
          rule:
            apiGroups:
              - ""
            resources:
              - namespaces
            resourceNames:
              - SERVED-NAMESPACE
            verbs:
              - get
    policies:
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: secrets.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - "*"
                resources:
                  - secrets
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
              - apiGroups:
                  - coordination.k8s.io
                apiVersions:
                  - "*"
                resources:
                  - leases
                operations:
                  - CREATE
                resourceNames:
                  - keyward-policy-probe-secrets
          matchConditions:
            - name: caller
              expression: |-
                request.userInfo.username == "system:serviceaccount:OWN-NAMESPACE:keyward-controller" ||
                (request.userInfo.username.startsWith('system:serviceaccount:') && size(request.userInfo.username.split(':')) == 4 &&
                (authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() ||
                (request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed())))
            - name: not-routine
              expression: |-
                !(request.operation == 'UPDATE' &&
                oldObject.metadata.?labels[?"keyward.dev/role"].orValue('') == 'copy' &&
                oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward" &&
                object.metadata.?labels == oldObject.metadata.?labels &&
                object.metadata.?finalizers == oldObject.metadata.?finalizers &&
                object.metadata.?labels[?"owner"].orValue('') != 'helm' &&
                request.name != "keyward-dry-run" &&
                !(object.?type.orValue('') in ["kubernetes.io/service-account-token","bootstrap.kubernetes.io/token","helm.sh/release.v1"]) &&
                authorizer.group('').resource('secrets').namespace(request.namespace).name((object == null ? oldObject : object).metadata.name).check('patch').allowed())
          variables:
            - name: actedAs
              expression: authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() && !authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name('*:*').check('impersonate').allowed()
            - name: grantedAbroad
              expression: request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed() && !authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name('*:*').check('obey').allowed()
            - name: spared
              expression: '!(request.userInfo.username == "system:serviceaccount:OWN-NAMESPACE:keyward-controller") && (!(variables.actedAs || variables.grantedAbroad))'
            - name: named
              expression: "authorizer.group('').resource('secrets').namespace(request.namespace).name((object == null ? oldObject : object).metadata.name).check('patch').allowed()"
            - name: adoption
              expression: object.metadata.?annotations[?"keyward.dev/adopted-from"].orValue('').split(' ')
            - name: takenOver
              expression: |-
                object != null && !(oldObject == null || oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward") && object.metadata.?labels[?"keyward.dev/role"].orValue('') == 'copy' &&
                size(variables.adoption) == 2 && variables.adoption[1].contains('/') &&
                variables.adoption[1] != request.namespace + '/' + request.name && (
                variables.adoption[0] == 'reflector' ? oldObject.metadata.?annotations[?"reflector.v1.k8s.emberstack.com/reflects"].orValue('').trim() == variables.adoption[1] :
                variables.adoption[0] == 'kubed' ? oldObject.metadata.?annotations[?"kubed.appscode.com/origin"].orValue('').replace(' ', '').contains('"namespace":"' + variables.adoption[1].split('/')[0] + '"') && oldObject.metadata.?annotations[?"kubed.appscode.com/origin"].orValue('').replace(' ', '').contains('"name":"' + variables.adoption[1].split('/')[1] + '"') :
                variables.adoption[0] == 'replicator' && ("replicator.v1.mittwald.de/replicate-from" in oldObject.metadata.?annotations.orValue({})
                ? oldObject.metadata.?annotations[?"replicator.v1.mittwald.de/replicate-from"].orValue('').trim() == variables.adoption[1]
                : oldObject.metadata.?annotations[?"replicator.v1.mittwald.de/replicated-at"].orValue('') != '' && variables.adoption[1].endsWith('/' + request.name))) &&
                authorizer.group("keyward.dev").resource("targets").subresource("secrets").namespace(request.namespace).name(request.name + ' ' + object.metadata.?annotations[?"keyward.dev/adopted-from"].orValue('')).check("adopt").allowed()
            - name: isBundle
              expression: oldObject != null && oldObject.metadata.?labels[?"keyward.dev/role"].orValue('') == 'bundle'
            - name: addedOwners
              expression: object.metadata.?ownerReferences.orValue([]).filter(owner, !(owner in oldObject.metadata.?ownerReferences.orValue([])))
            - name: ownerIsGranted
              expression: authorizer.group("keyward.dev").resource("owners").namespace(request.namespace).name(object.metadata.name + ' ' + variables.addedOwners[0].apiVersion + ' ' + variables.addedOwners[0].kind + ' ' + variables.addedOwners[0].name).check('assign').allowed() && authorizer.group("keyward.dev").resource("owners").namespace(request.namespace).name(object.metadata.name + ' ' + variables.addedOwners[0].uid).check('assign').allowed()
            - name: hasGrantedOwner
              expression: authorizer.group("keyward.dev").resource("owners").namespace(request.namespace).name(object.metadata.name + ' ' + oldObject.metadata.?annotations[?"keyward.dev/owner-uid"].orValue('')).check('assign').allowed() && !authorizer.group("keyward.dev").resource("owners").namespace(request.namespace).name(object.metadata.name + ' ' + '').check('assign').allowed()
            - name: choice
              expression: dyn(object).metadata.?selfLink.orValue(object.metadata.?annotations[?"keyward.dev/chosen-by"].orValue(''))
            - name: choiceIsGranted
              expression: "variables.choice.startsWith('write where ') && authorizer.group(\"keyward.dev\").resource(\"targets\").subresource(variables.named ? 'secrets' : 'identities').namespace(request.namespace).name(request.name).check(variables.choice).allowed()"
            - name: words
              expression: variables.choice.split(' ').map(word, word.split(':'))
            - name: labels
              expression: namespaceObject.metadata.?labels.orValue({})
            - name: matched
              expression: |-
                variables.choiceIsGranted && namespaceObject.metadata.?annotations[?"keyward.dev/exclude"].orValue('') != 'true' && !variables.words.exists(word, word[0] == 'exclude' && request.namespace.matches('^' + word[1].replace('?', '.').replace('*', '.*') + '$')) &&
                (variables.words.exists(word, word[0] == 'pattern' && request.namespace.matches('^' + word[1].replace('?', '.').replace('*', '.*') + '$')) || (['selector'] in variables.words && variables.words.all(word, word[0] != 'label' ||
                (word[1] in variables.labels && (!word[2].endsWith('In') || variables.labels[word[1]] in word[3].split(','))) == (word[2] in ['In', 'Exists']))))
            - name: confined
              expression: "authorizer.group(\"keyward.dev\").resource(\"targets\").subresource(variables.named ? 'secrets' : 'identities').namespace('').name(request.name).check(\"confine\").allowed()"
            - name: listed
              expression: "authorizer.group(\"keyward.dev\").resource(\"targets\").subresource(variables.named ? 'secrets' : 'identities').namespace(request.namespace).name(request.name).check(\"write\").allowed() || authorizer.group(\"keyward.dev\").resource(\"targets\").subresource(variables.named ? 'secrets' : 'identities').namespace(request.namespace).name(request.name).check(\"write in \" + request.namespace).allowed()"
            - name: onTarget
              expression: |-
                (oldObject != null && (oldObject == null || oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward") ||
                (request.dryRun && request.name == "keyward-policy-probe")) ||
                variables.matched || !variables.confined || variables.listed
          validations:
            - expression: |-
                (object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "secrets.OWN-NAMESPACE.keyward.dev") ||
                variables.spared
              message: secrets.OWN-NAMESPACE.keyward.dev is in force
            - expression: |-
                (object == null || object.?type.orValue('') != "kubernetes.io/service-account-token") ||
                variables.spared
              message: Keyward may not write a service-account-token Secret
              reason: Forbidden
            - expression: |-
                (object == null || !(object.?type.orValue('') in ["bootstrap.kubernetes.io/token","helm.sh/release.v1"])) ||
                variables.spared
              message: Keyward may not write a bootstrap token or a Helm release
              reason: Forbidden
            - expression: |-
                (oldObject == null || oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward" || variables.takenOver) ||
                variables.spared
              message: Keyward may not change or delete a Secret that is not its own
              reason: Forbidden
            - expression: |-
                (object == null || oldObject == null || object.metadata.?labels[?"keyward.dev/role"].orValue('') == oldObject.metadata.?labels[?"keyward.dev/role"].orValue('') || variables.takenOver) ||
                variables.spared
              message: Keyward may not change what one of its Secrets is for
              reason: Forbidden
            - expression: |-
                (request.dryRun || request.name != "keyward-dry-run") ||
                variables.spared
              message: the name keyward-dry-run is only for dry runs
              reason: Forbidden
            - expression: |-
                (object == null || object.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward") ||
                variables.spared
              message: Keyward must label its Secrets app.kubernetes.io/managed-by=keyward
              reason: Forbidden
            - expression: |-
                (!variables.isBundle || (object != null && oldObject.?data.orValue({}).all(key, (key == 'talosconfig' && object.metadata.name.endsWith('-talosconfig')) || object.?data[?key] == oldObject.data[?key]))) ||
                variables.spared
              message: Keyward may not delete or overwrite a bundle
              reason: Forbidden
            - expression: |-
                (!variables.isBundle || object == null || (object.metadata.?labels == oldObject.metadata.?labels &&
                object.metadata.?finalizers == oldObject.metadata.?finalizers &&
                object.?immutable == oldObject.?immutable &&
                object.metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/") && key != "keyward.dev/owner") || oldObject.metadata.?annotations[?key] == object.metadata.?annotations[?key]) &&
                oldObject.metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/") && key != "keyward.dev/owner") || object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key]))) ||
                variables.spared
              message: Keyward may change only its own notes on a bundle's Secret
              reason: Forbidden
            - expression: |-
                (!variables.isBundle || object == null ||
                (object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences && object.metadata.?annotations[?"keyward.dev/owner-uid"].orValue('') == oldObject.metadata.?annotations[?"keyward.dev/owner-uid"].orValue('')) ||
                (!variables.hasGrantedOwner && (size(variables.addedOwners) == 0
                ? size(object.metadata.?ownerReferences.orValue([])) == 0 || oldObject.metadata.?ownerReferences.orValue([]).all(owner, owner in object.metadata.?ownerReferences.orValue([]))
                : size(variables.addedOwners) == 1 && variables.ownerIsGranted))) ||
                variables.spared
              message: Keyward may give a bundle's Secret only the owner that keyward rbac has granted for it
              reason: Forbidden
            - expression: |-
                (object == null || object.metadata.?labels[?"owner"].orValue('') != 'helm') ||
                variables.spared
              message: Keyward may not label a Secret as a Helm release
              reason: Forbidden
            - expression: |-
                (object == null || object.metadata.?finalizers.orValue([]).all(name, oldObject != null && name in oldObject.metadata.?finalizers.orValue([]))) ||
                variables.spared
              message: Keyward may not add a finalizer to a Secret
              reason: Forbidden
            - expression: |-
                ((object == null ? oldObject : object).metadata.?labels[?"keyward.dev/role"].orValue('') == 'identity' || variables.named) ||
                variables.spared
              message: without a grant by name, Keyward may write only pull Secrets that are marked as identities
              reason: Forbidden
            - expression: |-
                (variables.onTarget || variables.choiceIsGranted) ||
                variables.spared
              message: keyward rbac has not granted this write for this namespace
              reason: Forbidden
            - expression: |-
                (variables.onTarget) ||
                variables.spared
              message: the selector and the patterns that were granted do not choose this namespace
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: secrets.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: secrets.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: objects.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - "*"
                resources:
                  - secrets
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
                resourceNames:
                  - keyward-policy-probe
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - "*"
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
            excludeResourceRules:
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - nodedeliveries
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - revisionreviews
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
          matchConditions:
            - name: caller
              expression: request.userInfo.username in ["system:serviceaccount:OWN-NAMESPACE:keyward-controller"]
            - name: group-or-probe
              expression: request.resource.group != '' || (object != null && object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') == "objects.OWN-NAMESPACE.keyward.dev")
          validations:
            - expression: object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "objects.OWN-NAMESPACE.keyward.dev"
              message: objects.OWN-NAMESPACE.keyward.dev is in force
            - expression: request.operation == 'UPDATE' && dyn(object).?spec == dyn(oldObject).?spec
              message: Keyward may not write the spec of an object, nor delete one
              reason: Forbidden
            - expression: |-
                object.metadata.?labels == oldObject.metadata.?labels &&
                object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
                object.metadata.?generateName == oldObject.metadata.?generateName &&
                object.metadata.?finalizers.orValue([]).filter(name, name != "keyward.dev/cleanup") == oldObject.metadata.?finalizers.orValue([]).filter(name, name != "keyward.dev/cleanup") &&
                object.metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/") && key != "keyward.dev/approve") || oldObject.metadata.?annotations[?key] == object.metadata.?annotations[?key]) &&
                oldObject.metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/") && key != "keyward.dev/approve") || object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key])
              message: Keyward may change only its own finalizer and annotations on an object, and never keyward.dev/approve
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: objects.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: objects.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: configmaps.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - "*"
                resources:
                  - configmaps
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
              - apiGroups:
                  - coordination.k8s.io
                apiVersions:
                  - "*"
                resources:
                  - leases
                operations:
                  - CREATE
                resourceNames:
                  - keyward-policy-probe-configmaps
          matchConditions:
            - name: caller
              expression: |-
                request.userInfo.username == "system:serviceaccount:OWN-NAMESPACE:keyward-controller" ||
                (request.userInfo.username.startsWith('system:serviceaccount:') && size(request.userInfo.username.split(':')) == 4 &&
                (authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() ||
                (request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed())))
            - name: not-routine
              expression: |-
                !(request.operation == 'UPDATE' &&
                oldObject.metadata.?labels[?"keyward.dev/role"].orValue('') == 'copy' &&
                oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward" &&
                object.metadata.?labels == oldObject.metadata.?labels &&
                object.metadata.?finalizers == oldObject.metadata.?finalizers &&
                object.metadata.?labels[?"owner"].orValue('') != 'helm' &&
                request.name != "keyward-dry-run")
          variables:
            - name: actedAs
              expression: authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() && !authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name('*:*').check('impersonate').allowed()
            - name: grantedAbroad
              expression: request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed() && !authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name('*:*').check('obey').allowed()
            - name: spared
              expression: "!(request.userInfo.username == \"system:serviceaccount:OWN-NAMESPACE:keyward-controller\") && (!(variables.actedAs || variables.grantedAbroad) || (request.userInfo.?uid.orValue('') != '' && authorizer.group(request.resource.group).resource(request.resource.resource).namespace(request.namespace).name('*:*').check('patch').allowed()))"
            - name: adoption
              expression: object.metadata.?annotations[?"keyward.dev/adopted-from"].orValue('').split(' ')
            - name: takenOver
              expression: |-
                object != null && !(oldObject == null || oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward") && object.metadata.?labels[?"keyward.dev/role"].orValue('') == 'copy' &&
                size(variables.adoption) == 2 && variables.adoption[1].contains('/') &&
                variables.adoption[1] != request.namespace + '/' + request.name && (
                variables.adoption[0] == 'reflector' ? oldObject.metadata.?annotations[?"reflector.v1.k8s.emberstack.com/reflects"].orValue('').trim() == variables.adoption[1] :
                variables.adoption[0] == 'kubed' ? oldObject.metadata.?annotations[?"kubed.appscode.com/origin"].orValue('').replace(' ', '').contains('"namespace":"' + variables.adoption[1].split('/')[0] + '"') && oldObject.metadata.?annotations[?"kubed.appscode.com/origin"].orValue('').replace(' ', '').contains('"name":"' + variables.adoption[1].split('/')[1] + '"') :
                variables.adoption[0] == 'replicator' && ("replicator.v1.mittwald.de/replicate-from" in oldObject.metadata.?annotations.orValue({})
                ? oldObject.metadata.?annotations[?"replicator.v1.mittwald.de/replicate-from"].orValue('').trim() == variables.adoption[1]
                : oldObject.metadata.?annotations[?"replicator.v1.mittwald.de/replicated-at"].orValue('') != '' && variables.adoption[1].endsWith('/' + request.name))) &&
                authorizer.group("keyward.dev").resource("targets").subresource("configmaps").namespace(request.namespace).name(request.name + ' ' + object.metadata.?annotations[?"keyward.dev/adopted-from"].orValue('')).check("adopt").allowed()
            - name: choice
              expression: dyn(object).metadata.?selfLink.orValue(object.metadata.?annotations[?"keyward.dev/chosen-by"].orValue(''))
            - name: choiceIsGranted
              expression: variables.choice.startsWith('write where ') && authorizer.group("keyward.dev").resource("targets").subresource('configmaps').namespace(request.namespace).name(request.name).check(variables.choice).allowed()
            - name: words
              expression: variables.choice.split(' ').map(word, word.split(':'))
            - name: labels
              expression: namespaceObject.metadata.?labels.orValue({})
            - name: matched
              expression: |-
                variables.choiceIsGranted && namespaceObject.metadata.?annotations[?"keyward.dev/exclude"].orValue('') != 'true' && !variables.words.exists(word, word[0] == 'exclude' && request.namespace.matches('^' + word[1].replace('?', '.').replace('*', '.*') + '$')) &&
                (variables.words.exists(word, word[0] == 'pattern' && request.namespace.matches('^' + word[1].replace('?', '.').replace('*', '.*') + '$')) || (['selector'] in variables.words && variables.words.all(word, word[0] != 'label' ||
                (word[1] in variables.labels && (!word[2].endsWith('In') || variables.labels[word[1]] in word[3].split(','))) == (word[2] in ['In', 'Exists']))))
            - name: confined
              expression: authorizer.group("keyward.dev").resource("targets").subresource('configmaps').namespace('').name(request.name).check("confine").allowed()
            - name: listed
              expression: authorizer.group("keyward.dev").resource("targets").subresource('configmaps').namespace(request.namespace).name(request.name).check("write").allowed() || authorizer.group("keyward.dev").resource("targets").subresource('configmaps').namespace(request.namespace).name(request.name).check("write in " + request.namespace).allowed()
            - name: onTarget
              expression: |-
                (oldObject != null && (oldObject == null || oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward")) ||
                variables.matched || !variables.confined || variables.listed
          validations:
            - expression: |-
                (object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "configmaps.OWN-NAMESPACE.keyward.dev") ||
                variables.spared
              message: configmaps.OWN-NAMESPACE.keyward.dev is in force
            - expression: |-
                (oldObject == null || oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward" || variables.takenOver) ||
                variables.spared
              message: Keyward may not change or delete a ConfigMap that is not its own
              reason: Forbidden
            - expression: |-
                (object == null || oldObject == null || object.metadata.?labels[?"keyward.dev/role"].orValue('') == oldObject.metadata.?labels[?"keyward.dev/role"].orValue('') || variables.takenOver) ||
                variables.spared
              message: Keyward may not change what one of its ConfigMaps is for
              reason: Forbidden
            - expression: |-
                (request.dryRun || request.name != "keyward-dry-run") ||
                variables.spared
              message: the name keyward-dry-run is only for dry runs
              reason: Forbidden
            - expression: |-
                (object == null || object.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward") ||
                variables.spared
              message: Keyward must label its ConfigMaps app.kubernetes.io/managed-by=keyward
              reason: Forbidden
            - expression: |-
                (object == null || object.metadata.?labels[?"owner"].orValue('') != 'helm') ||
                variables.spared
              message: Keyward may not label a ConfigMap as a Helm release
              reason: Forbidden
            - expression: |-
                (object == null || object.metadata.?finalizers.orValue([]).all(name, oldObject != null && name in oldObject.metadata.?finalizers.orValue([]))) ||
                variables.spared
              message: Keyward may not add a finalizer to a ConfigMap
              reason: Forbidden
            - expression: |-
                (variables.onTarget || variables.choiceIsGranted) ||
                variables.spared
              message: keyward rbac has not granted this write for this namespace
              reason: Forbidden
            - expression: |-
                (variables.onTarget) ||
                variables.spared
              message: the selector and the patterns that were granted do not choose this namespace
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: configmaps.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: configmaps.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: restarts.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - apps
                apiVersions:
                  - "*"
                resources:
                  - deployments
                  - statefulsets
                  - daemonsets
                operations:
                  - CREATE
                  - UPDATE
              - apiGroups:
                  - coordination.k8s.io
                apiVersions:
                  - "*"
                resources:
                  - leases
                operations:
                  - CREATE
                resourceNames:
                  - keyward-policy-probe-restarts
          matchConditions:
            - name: caller
              expression: |-
                request.userInfo.username == "system:serviceaccount:OWN-NAMESPACE:keyward-controller" ||
                (request.userInfo.username.startsWith('system:serviceaccount:') && size(request.userInfo.username.split(':')) == 4 &&
                (authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() ||
                (request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed())))
          variables:
            - name: actedAs
              expression: authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() && !authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name('*:*').check('impersonate').allowed()
            - name: grantedAbroad
              expression: request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed() && !authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name('*:*').check('obey').allowed()
            - name: spared
              expression: "!(request.userInfo.username == \"system:serviceaccount:OWN-NAMESPACE:keyward-controller\") && (!(variables.actedAs || variables.grantedAbroad) || (request.userInfo.?uid.orValue('') != '' && authorizer.group(request.resource.group).resource(request.resource.resource).namespace(request.namespace).name('*:*').check('patch').allowed()))"
            - name: ownFields
              expression: dyn(object).metadata.?managedFields.orValue([]).filter(entry, entry.?manager.orValue('') in ["keyward","ancient-changes"])
            - name: isAttributed
              expression: |-
                dyn(request.options).?fieldManager.orValue('') == "keyward" &&
                variables.ownFields.exists(entry, entry.manager == "keyward") &&
                dyn(object).metadata.?managedFields.orValue([]) != dyn(oldObject).metadata.?managedFields.orValue([])
            - name: choice
              expression: dyn(object).metadata.?selfLink.orValue(object.metadata.?annotations[?"keyward.dev/chosen-by"].orValue(''))
            - name: choiceIsGranted
              expression: variables.choice.startsWith('write where ') && authorizer.group("keyward.dev").resource("targets").subresource(request.resource.resource).namespace(request.namespace).name(request.name).check(variables.choice).allowed()
            - name: words
              expression: variables.choice.split(' ').map(word, word.split(':'))
            - name: labels
              expression: namespaceObject.metadata.?labels.orValue({})
            - name: matched
              expression: |-
                variables.choiceIsGranted && namespaceObject.metadata.?annotations[?"keyward.dev/exclude"].orValue('') != 'true' && !variables.words.exists(word, word[0] == 'exclude' && request.namespace.matches('^' + word[1].replace('?', '.').replace('*', '.*') + '$')) &&
                (variables.words.exists(word, word[0] == 'pattern' && request.namespace.matches('^' + word[1].replace('?', '.').replace('*', '.*') + '$')) || (['selector'] in variables.words && variables.words.all(word, word[0] != 'label' ||
                (word[1] in variables.labels && (!word[2].endsWith('In') || variables.labels[word[1]] in word[3].split(','))) == (word[2] in ['In', 'Exists']))))
            - name: confined
              expression: authorizer.group("keyward.dev").resource("targets").subresource(request.resource.resource).namespace('').name(request.name).check("confine").allowed()
            - name: listed
              expression: authorizer.group("keyward.dev").resource("targets").subresource(request.resource.resource).namespace(request.namespace).name(request.name).check("write").allowed() || authorizer.group("keyward.dev").resource("targets").subresource(request.resource.resource).namespace(request.namespace).name(request.name).check("write in " + request.namespace).allowed()
            - name: onTarget
              expression: |-
                (oldObject != null && dyn(oldObject).spec.template.metadata.?annotations.orValue({}).exists(key, (key.startsWith("keyward.dev/restart-") && key != "keyward.dev/restart-on-change"))) ||
                variables.matched || !variables.confined || variables.listed
          validations:
            - expression: |-
                (object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "restarts.OWN-NAMESPACE.keyward.dev") ||
                variables.spared
              message: restarts.OWN-NAMESPACE.keyward.dev is in force
            - expression: |-
                (oldObject != null &&
                dyn(object).?metadata.orValue({}).all(key, key in ["annotations","labels","generation","managedFields","resourceVersion","selfLink"] || (key in dyn(oldObject).?metadata.orValue({}) && dyn(oldObject).?metadata.orValue({})[key] == dyn(object).?metadata.orValue({})[key]) || false) &&
                dyn(oldObject).?metadata.orValue({}).all(key, key in ["annotations","labels","generation","managedFields","resourceVersion","selfLink"] || key in dyn(object).?metadata.orValue({}))) ||
                variables.spared
              message: Keyward may change only the keyward.dev/restart annotation of a workload's pod template
              reason: Forbidden
            - expression: |-
                (oldObject != null &&
                dyn(object).?metadata.?labels.orValue({}).all(key, false || (key in dyn(oldObject).?metadata.?labels.orValue({}) && dyn(oldObject).?metadata.?labels.orValue({})[key] == dyn(object).?metadata.?labels.orValue({})[key]) || (variables.isAttributed && !variables.ownFields.exists(entry, entry.?fieldsV1[?'f:metadata'][?'f:labels'][?('f:' + key)].hasValue()))) &&
                dyn(oldObject).?metadata.?labels.orValue({}).all(key, false || key in dyn(object).?metadata.?labels.orValue({}))) ||
                variables.spared
              message: Keyward may change only the keyward.dev/restart annotation of a workload's pod template
              reason: Forbidden
            - expression: |-
                (oldObject != null &&
                dyn(object).?metadata.?annotations.orValue({}).all(key, key in ["deprecated.daemonset.template.generation","keyward.dev/rolling","keyward.dev/started-with"] || (key in dyn(oldObject).?metadata.?annotations.orValue({}) && dyn(oldObject).?metadata.?annotations.orValue({})[key] == dyn(object).?metadata.?annotations.orValue({})[key]) || (variables.isAttributed && !variables.ownFields.exists(entry, entry.?fieldsV1[?'f:metadata'][?'f:annotations'][?('f:' + key)].hasValue()))) &&
                dyn(oldObject).?metadata.?annotations.orValue({}).all(key, key in ["deprecated.daemonset.template.generation","keyward.dev/rolling","keyward.dev/started-with"] || key in dyn(object).?metadata.?annotations.orValue({}))) ||
                variables.spared
              message: Keyward may change only the keyward.dev/restart annotation of a workload's pod template
              reason: Forbidden
            - expression: |-
                (oldObject != null &&
                dyn(object).?spec.orValue({}).all(key, key in ["template"] || (key in dyn(oldObject).?spec.orValue({}) && dyn(oldObject).?spec.orValue({})[key] == dyn(object).?spec.orValue({})[key]) || false) &&
                dyn(oldObject).?spec.orValue({}).all(key, key in ["template"] || key in dyn(object).?spec.orValue({}))) ||
                variables.spared
              message: Keyward may change only the keyward.dev/restart annotation of a workload's pod template
              reason: Forbidden
            - expression: |-
                (oldObject != null &&
                dyn(object).spec.?template.orValue({}).all(key, key in ["metadata"] || (key in dyn(oldObject).spec.?template.orValue({}) && dyn(oldObject).spec.?template.orValue({})[key] == dyn(object).spec.?template.orValue({})[key]) || false) &&
                dyn(oldObject).spec.?template.orValue({}).all(key, key in ["metadata"] || key in dyn(object).spec.?template.orValue({}))) ||
                variables.spared
              message: Keyward may change only the keyward.dev/restart annotation of a workload's pod template
              reason: Forbidden
            - expression: |-
                (oldObject != null &&
                dyn(object).spec.template.?metadata.orValue({}).all(key, key in ["annotations","labels"] || (key in dyn(oldObject).spec.template.?metadata.orValue({}) && dyn(oldObject).spec.template.?metadata.orValue({})[key] == dyn(object).spec.template.?metadata.orValue({})[key]) || false) &&
                dyn(oldObject).spec.template.?metadata.orValue({}).all(key, key in ["annotations","labels"] || key in dyn(object).spec.template.?metadata.orValue({}))) ||
                variables.spared
              message: Keyward may change only the keyward.dev/restart annotation of a workload's pod template
              reason: Forbidden
            - expression: |-
                (oldObject != null &&
                dyn(object).?spec.?template.?metadata.?labels.orValue({}).all(key, false || (key in dyn(oldObject).?spec.?template.?metadata.?labels.orValue({}) && dyn(oldObject).?spec.?template.?metadata.?labels.orValue({})[key] == dyn(object).?spec.?template.?metadata.?labels.orValue({})[key]) || (variables.isAttributed && !variables.ownFields.exists(entry, entry.?fieldsV1[?'f:spec'][?'f:template'][?'f:metadata'][?'f:labels'][?('f:' + key)].hasValue()))) &&
                dyn(oldObject).?spec.?template.?metadata.?labels.orValue({}).all(key, false || key in dyn(object).?spec.?template.?metadata.?labels.orValue({}))) ||
                variables.spared
              message: Keyward may change only the keyward.dev/restart annotation of a workload's pod template
              reason: Forbidden
            - expression: |-
                (oldObject != null &&
                dyn(object).?spec.?template.?metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/restart-") && key != "keyward.dev/restart-on-change") || (key in dyn(oldObject).?spec.?template.?metadata.?annotations.orValue({}) && dyn(oldObject).?spec.?template.?metadata.?annotations.orValue({})[key] == dyn(object).?spec.?template.?metadata.?annotations.orValue({})[key]) || (variables.isAttributed && !variables.ownFields.exists(entry, entry.?fieldsV1[?'f:spec'][?'f:template'][?'f:metadata'][?'f:annotations'][?('f:' + key)].hasValue()))) &&
                dyn(oldObject).?spec.?template.?metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/restart-") && key != "keyward.dev/restart-on-change") || key in dyn(object).?spec.?template.?metadata.?annotations.orValue({}))) ||
                variables.spared
              message: Keyward may change only the keyward.dev/restart annotation of a workload's pod template
              reason: Forbidden
            - expression: |-
                (variables.onTarget || variables.choiceIsGranted) ||
                variables.spared
              message: keyward rbac has not granted this write for this namespace
              reason: Forbidden
            - expression: |-
                (variables.onTarget) ||
                variables.spared
              message: the selector and the patterns that were granted do not choose this namespace
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: restarts.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: restarts.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: share-authors.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - sharedsecrets
                operations:
                  - CREATE
                  - UPDATE
          variables:
            - name: spec
              expression: dyn(object).spec
            - name: roams
              expression: request.namespace == "OWN-NAMESPACE"
            - name: served
              expression: '[""]'
            - name: openEnded
              expression: has(variables.spec.namespaces) && (has(variables.spec.namespaces.selector) || size(variables.spec.namespaces.?patterns.orValue([])) > 0)
            - name: listed
              expression: "has(variables.spec.namespaces) ? variables.spec.namespaces.?names.orValue([]) : [request.namespace]"
            - name: targets
              expression: |-
                variables.roams ? (variables.openEnded ? variables.served : variables.listed) :
                variables.openEnded || request.namespace in variables.listed ? [request.namespace] : []
            - name: widens
              expression: |-
                {"spec.source": oldObject == null || dyn(object).spec.?source != dyn(oldObject).spec.?source,
                "spec.sources": oldObject == null || dyn(object).spec.?sources != dyn(oldObject).spec.?sources,
                "spec.template": oldObject == null || dyn(object).spec.?template != dyn(oldObject).spec.?template,
                "spec.target": oldObject == null || dyn(object).spec.?target != dyn(oldObject).spec.?target,
                "spec.keys": oldObject == null || (dyn(object).spec.?keys != dyn(oldObject).spec.?keys && !(dyn(object).spec.?keys.hasValue() && (dyn(oldObject).spec.?keys.hasValue() ? dyn(object).spec.?keys.orValue([]).all(entry, entry in dyn(dyn(oldObject).spec.?keys.orValue([]))) : dyn(object).spec.?keys.value().all(key, key.?to.orValue(key.from) == key.from)))),
                "spec.restart": oldObject == null || (dyn(object).spec.?restart != dyn(oldObject).spec.?restart && !(dyn(object).spec.?restart.orValue([]).all(entry, entry in dyn(dyn(oldObject).spec.?restart.orValue([]))))),
                "spec.adoptFrom": oldObject == null || (dyn(object).spec.?adoptFrom != dyn(oldObject).spec.?adoptFrom && !(!dyn(object).spec.?adoptFrom.hasValue())),
                "spec.namespaces": oldObject == null || (dyn(object).spec.?namespaces != dyn(oldObject).spec.?namespaces && !(dyn(object).spec.?namespaces.hasValue() && dyn(oldObject).spec.?namespaces.hasValue() && dyn(object).spec.?namespaces.?names.orValue([]).all(entry, entry in dyn(dyn(oldObject).spec.?namespaces.?names.orValue([]))) && dyn(object).spec.?namespaces.?patterns.orValue([]).all(entry, entry in dyn(dyn(oldObject).spec.?namespaces.?patterns.orValue([]))) && (!dyn(object).spec.?namespaces.?selector.hasValue() || (dyn(oldObject).spec.?namespaces.?selector.hasValue() && dyn(oldObject).spec.?namespaces.?selector.?matchLabels.orValue({}).all(key, dyn(object).spec.?namespaces.?selector.?matchLabels[?key] == dyn(oldObject).spec.?namespaces.?selector.?matchLabels[?key]) && dyn(oldObject).spec.?namespaces.?selector.?matchExpressions.orValue([]).all(entry, entry in dyn(dyn(object).spec.?namespaces.?selector.?matchExpressions.orValue([]))))) && dyn(oldObject).spec.?namespaces.?exclude.orValue([]).all(entry, entry in dyn(dyn(object).spec.?namespaces.?exclude.orValue([]))))),
                "spec.waves": oldObject == null || dyn(object).spec.?waves != dyn(oldObject).spec.?waves,
                "spec.serviceAccountName": oldObject == null || dyn(object).spec.?serviceAccountName != dyn(oldObject).spec.?serviceAccountName,
                "spec.suspend": oldObject == null || (dyn(object).spec.?suspend != dyn(oldObject).spec.?suspend && !(dyn(object).spec.?suspend.orValue(false) || !dyn(oldObject).spec.?suspend.orValue(false)))}
            - name: fields0
              expression: '["spec.serviceAccountName","spec.source","spec.sources","spec.template","spec.target","spec.keys","spec.restart","spec.adoptFrom","spec.namespaces","spec.waves","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces0
              expression: "[request.namespace]"
            - name: names0
              expression: "[string(variables.spec.serviceAccountName)]"
            - name: count0
              expression: "has(variables.spec.serviceAccountName) && size(variables.fields0) > 0 ? 1 * size(variables.names0) * size(variables.namespaces0) : 0"
            - name: fields1
              expression: '["spec.source","spec.sources","spec.template","spec.target","spec.keys","spec.adoptFrom","spec.namespaces","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces1
              expression: "(has(variables.spec.source) ? [variables.spec.source] : []).filter(source, variables.roams || source[?'namespace'].orValue(request.namespace) == request.namespace).map(source, source[?'namespace'].orValue(request.namespace))"
            - name: names1
              expression: "(has(variables.spec.source) ? [variables.spec.source] : []).filter(source, variables.roams || source[?'namespace'].orValue(request.namespace) == request.namespace).map(source, source.name)"
            - name: count1
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields1) > 0 ? 1 * size(variables.names1) : 0"
            - name: fields2
              expression: '["spec.source","spec.sources","spec.template","spec.target","spec.keys","spec.adoptFrom","spec.namespaces","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces2
              expression: "[request.namespace]"
            - name: names2
              expression: "(has(variables.spec.source) ? [variables.spec.source] : []).all(source, variables.roams || source[?'namespace'].orValue(request.namespace) == request.namespace) ? [] : ['']"
            - name: count2
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields2) > 0 ? 1 * size(variables.names2) * size(variables.namespaces2) : 0"
            - name: fields3
              expression: '["spec.sources","spec.source","spec.template","spec.target","spec.keys","spec.adoptFrom","spec.namespaces","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces3
              expression: variables.spec.?sources.orValue([]).filter(one, one.kind == "Secret").filter(source, variables.roams || source[?'namespace'].orValue(request.namespace) == request.namespace).map(source, source[?'namespace'].orValue(request.namespace))
            - name: names3
              expression: variables.spec.?sources.orValue([]).filter(one, one.kind == "Secret").filter(source, variables.roams || source[?'namespace'].orValue(request.namespace) == request.namespace).map(source, source.name)
            - name: count3
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields3) > 0 ? 1 * size(variables.names3) : 0"
            - name: fields4
              expression: '["spec.sources","spec.source","spec.template","spec.target","spec.keys","spec.adoptFrom","spec.namespaces","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces4
              expression: "[request.namespace]"
            - name: names4
              expression: "variables.spec.?sources.orValue([]).filter(one, one.kind == \"Secret\").all(source, variables.roams || source[?'namespace'].orValue(request.namespace) == request.namespace) ? [] : ['']"
            - name: count4
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields4) > 0 ? 1 * size(variables.names4) * size(variables.namespaces4) : 0"
            - name: fields5
              expression: '["spec.sources","spec.source","spec.template","spec.target","spec.keys","spec.adoptFrom","spec.namespaces","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces5
              expression: variables.spec.?sources.orValue([]).filter(one, one.kind == "ConfigMap").filter(source, variables.roams || source[?'namespace'].orValue(request.namespace) == request.namespace).map(source, source[?'namespace'].orValue(request.namespace))
            - name: names5
              expression: variables.spec.?sources.orValue([]).filter(one, one.kind == "ConfigMap").filter(source, variables.roams || source[?'namespace'].orValue(request.namespace) == request.namespace).map(source, source.name)
            - name: count5
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields5) > 0 ? 1 * size(variables.names5) : 0"
            - name: fields6
              expression: '["spec.sources","spec.source","spec.template","spec.target","spec.keys","spec.adoptFrom","spec.namespaces","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces6
              expression: "[request.namespace]"
            - name: names6
              expression: "variables.spec.?sources.orValue([]).filter(one, one.kind == \"ConfigMap\").all(source, variables.roams || source[?'namespace'].orValue(request.namespace) == request.namespace) ? [] : ['']"
            - name: count6
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields6) > 0 ? 1 * size(variables.names6) * size(variables.namespaces6) : 0"
            - name: fields7
              expression: '["spec.target","spec.source","spec.sources","spec.template","spec.keys","spec.adoptFrom","spec.namespaces","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces7
              expression: "!has(variables.spec.source) || variables.spec.?target.?kind.orValue(variables.spec.?source.?kind.orValue(\"Secret\")) != variables.spec.source.kind || variables.spec.?target.?name.orValue(variables.spec.?source.?name.orValue(\"\")) != variables.spec.source.name ? variables.targets : variables.targets.filter(one, !(one == variables.spec.source[?'namespace'].orValue(request.namespace)))"
            - name: names7
              expression: '[variables.spec.?target.?name.orValue(variables.spec.?source.?name.orValue(""))]'
            - name: count7
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields7) > 0 ? 2 * size(variables.names7) * size(variables.namespaces7) : 0"
            - name: fields8
              expression: '["spec.adoptFrom","spec.source","spec.sources","spec.template","spec.target","spec.keys","spec.namespaces","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces8
              expression: "!has(variables.spec.source) || variables.spec.?target.?kind.orValue(variables.spec.?source.?kind.orValue(\"Secret\")) != variables.spec.source.kind || variables.spec.?target.?name.orValue(variables.spec.?source.?name.orValue(\"\")) != variables.spec.source.name ? variables.targets : variables.targets.filter(one, !(one == variables.spec.source[?'namespace'].orValue(request.namespace)))"
            - name: names8
              expression: 'has(variables.spec.adoptFrom) ? [variables.spec.?target.?name.orValue(variables.spec.?source.?name.orValue(""))] : []'
            - name: count8
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields8) > 0 ? 1 * size(variables.names8) * size(variables.namespaces8) : 0"
            - name: fields9
              expression: '["spec.restart","spec.source","spec.sources","spec.template","spec.target","spec.keys","spec.adoptFrom","spec.namespaces","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces9
              expression: variables.targets
            - name: names9
              expression: variables.spec.?restart.orValue([]).filter(one, one.kind == "Deployment").map(one, one.name)
            - name: count9
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields9) > 0 ? 1 * size(variables.names9) * size(variables.namespaces9) : 0"
            - name: fields10
              expression: '["spec.restart","spec.source","spec.sources","spec.template","spec.target","spec.keys","spec.adoptFrom","spec.namespaces","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces10
              expression: variables.targets
            - name: names10
              expression: variables.spec.?restart.orValue([]).filter(one, one.kind == "StatefulSet").map(one, one.name)
            - name: count10
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields10) > 0 ? 1 * size(variables.names10) * size(variables.namespaces10) : 0"
            - name: fields11
              expression: '["spec.restart","spec.source","spec.sources","spec.template","spec.target","spec.keys","spec.adoptFrom","spec.namespaces","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces11
              expression: variables.targets
            - name: names11
              expression: variables.spec.?restart.orValue([]).filter(one, one.kind == "DaemonSet").map(one, one.name)
            - name: count11
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields11) > 0 ? 1 * size(variables.names11) * size(variables.namespaces11) : 0"
            - name: fields12
              expression: '["spec.waves","spec.namespaces","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces12
              expression: variables.targets
            - name: names12
              expression: "has(variables.spec.waves) ? [''] : []"
            - name: count12
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields12) > 0 ? 1 * size(variables.names12) * size(variables.namespaces12) : 0"
            - name: fields13
              expression: '["spec.waves","spec.namespaces","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces13
              expression: variables.targets
            - name: names13
              expression: "has(variables.spec.waves) ? [''] : []"
            - name: count13
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields13) > 0 ? 1 * size(variables.names13) * size(variables.namespaces13) : 0"
            - name: fields14
              expression: '["spec.waves","spec.namespaces","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces14
              expression: variables.targets
            - name: names14
              expression: "has(variables.spec.waves) ? [''] : []"
            - name: count14
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields14) > 0 ? 1 * size(variables.names14) * size(variables.namespaces14) : 0"
            - name: allowance
              expression: "[variables.count0, variables.count1, variables.count2, variables.count3, variables.count4, variables.count5, variables.count6, variables.count7, variables.count8, variables.count9, variables.count10, variables.count11, variables.count12, variables.count13, variables.count14].sum() <= 24 ? 24 : 24 / size([variables.count0, variables.count1, variables.count2, variables.count3, variables.count4, variables.count5, variables.count6, variables.count7, variables.count8, variables.count9, variables.count10, variables.count11, variables.count12, variables.count13, variables.count14].filter(count, count > 0))"
            - name: where0
              expression: "1 * size(variables.namespaces0) <= variables.allowance ? variables.namespaces0 : ['']"
            - name: which0
              expression: "1 * size(variables.where0) * size(variables.names0) <= variables.allowance ? variables.names0 : ['']"
            - name: questions0
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count0 > 0 && slot < 1 * size(variables.where0) * size(variables.which0))
                .map(slot, {"verb": ["impersonate"][slot % 1], "scope": string(variables.where0[slot / 1 / size(variables.which0)]), "name": string(variables.which0[slot / 1 % size(variables.which0)])})
                .map(q, {"group": "", "resource": string("serviceaccounts"), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields0[0] + ": only someone who may impersonate an account can have Keyward act as it; you lack " + q.verb + ' on ' + ("serviceaccounts") + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where0) * size(variables.which0) < variables.count0 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where1
              expression: "1 * size(variables.names1) <= variables.allowance ? variables.namespaces1 : [variables.namespaces1.all(one, one == variables.namespaces1[0]) ? variables.namespaces1[0] : '']"
            - name: which1
              expression: "1 * size(variables.names1) <= variables.allowance ? variables.names1 : ['']"
            - name: questions1
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count1 > 0 && slot < 1 * size(variables.which1))
                .map(slot, {"verb": ["get"][slot % 1], "scope": string(variables.where1[slot / 1]), "name": string(variables.which1[slot / 1 % size(variables.which1)])})
                .map(q, {"group": "", "resource": string(variables.spec.source.kind == 'ConfigMap' ? 'configmaps' : 'secrets'), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields1[0] + ": you may share only a source that you may get; you lack " + q.verb + ' on ' + (variables.spec.source.kind == 'ConfigMap' ? 'configmaps' : 'secrets') + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.which1) < variables.count1 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where2
              expression: "1 * size(variables.namespaces2) <= variables.allowance ? variables.namespaces2 : ['']"
            - name: which2
              expression: "1 * size(variables.where2) * size(variables.names2) <= variables.allowance ? variables.names2 : ['']"
            - name: questions2
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count2 > 0 && slot < 1 * size(variables.where2) * size(variables.which2))
                .map(slot, {"verb": ["get"][slot % 1], "scope": string(variables.where2[slot / 1 / size(variables.which2)]), "name": string(variables.which2[slot / 1 % size(variables.which2)])})
                .map(q, {"group": "", "resource": string(variables.spec.source.kind == 'ConfigMap' ? 'configmaps' : 'secrets'), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields2[0] + ": an export is only for those who may get everything of its kind in their own namespace; you lack " + q.verb + ' on ' + (variables.spec.source.kind == 'ConfigMap' ? 'configmaps' : 'secrets') + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where2) * size(variables.which2) < variables.count2 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where3
              expression: "1 * size(variables.names3) <= variables.allowance ? variables.namespaces3 : [variables.namespaces3.all(one, one == variables.namespaces3[0]) ? variables.namespaces3[0] : '']"
            - name: which3
              expression: "1 * size(variables.names3) <= variables.allowance ? variables.names3 : ['']"
            - name: questions3
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count3 > 0 && slot < 1 * size(variables.which3))
                .map(slot, {"verb": ["get"][slot % 1], "scope": string(variables.where3[slot / 1]), "name": string(variables.which3[slot / 1 % size(variables.which3)])})
                .map(q, {"group": "", "resource": string("secrets"), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields3[0] + ": you may share only a source that you may get; you lack " + q.verb + ' on ' + ("secrets") + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.which3) < variables.count3 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where4
              expression: "1 * size(variables.namespaces4) <= variables.allowance ? variables.namespaces4 : ['']"
            - name: which4
              expression: "1 * size(variables.where4) * size(variables.names4) <= variables.allowance ? variables.names4 : ['']"
            - name: questions4
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count4 > 0 && slot < 1 * size(variables.where4) * size(variables.which4))
                .map(slot, {"verb": ["get"][slot % 1], "scope": string(variables.where4[slot / 1 / size(variables.which4)]), "name": string(variables.which4[slot / 1 % size(variables.which4)])})
                .map(q, {"group": "", "resource": string("secrets"), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields4[0] + ": an export is only for those who may get everything of its kind in their own namespace; you lack " + q.verb + ' on ' + ("secrets") + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where4) * size(variables.which4) < variables.count4 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where5
              expression: "1 * size(variables.names5) <= variables.allowance ? variables.namespaces5 : [variables.namespaces5.all(one, one == variables.namespaces5[0]) ? variables.namespaces5[0] : '']"
            - name: which5
              expression: "1 * size(variables.names5) <= variables.allowance ? variables.names5 : ['']"
            - name: questions5
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count5 > 0 && slot < 1 * size(variables.which5))
                .map(slot, {"verb": ["get"][slot % 1], "scope": string(variables.where5[slot / 1]), "name": string(variables.which5[slot / 1 % size(variables.which5)])})
                .map(q, {"group": "", "resource": string("configmaps"), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields5[0] + ": you may share only a source that you may get; you lack " + q.verb + ' on ' + ("configmaps") + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.which5) < variables.count5 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where6
              expression: "1 * size(variables.namespaces6) <= variables.allowance ? variables.namespaces6 : ['']"
            - name: which6
              expression: "1 * size(variables.where6) * size(variables.names6) <= variables.allowance ? variables.names6 : ['']"
            - name: questions6
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count6 > 0 && slot < 1 * size(variables.where6) * size(variables.which6))
                .map(slot, {"verb": ["get"][slot % 1], "scope": string(variables.where6[slot / 1 / size(variables.which6)]), "name": string(variables.which6[slot / 1 % size(variables.which6)])})
                .map(q, {"group": "", "resource": string("configmaps"), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields6[0] + ": an export is only for those who may get everything of its kind in their own namespace; you lack " + q.verb + ' on ' + ("configmaps") + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where6) * size(variables.which6) < variables.count6 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where7
              expression: "2 * size(variables.namespaces7) <= variables.allowance ? variables.namespaces7 : ['']"
            - name: which7
              expression: "2 * size(variables.where7) * size(variables.names7) <= variables.allowance ? variables.names7 : ['']"
            - name: questions7
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count7 > 0 && slot < 2 * size(variables.where7) * size(variables.which7))
                .map(slot, {"verb": ["create","patch"][slot % 2], "scope": string(variables.where7[slot / 2 / size(variables.which7)]), "name": string(variables.which7[slot / 2 % size(variables.which7)])})
                .map(q, {"group": "", "resource": string(variables.spec.?target.?kind.orValue(variables.spec.?source.?kind.orValue("Secret")) == 'ConfigMap' ? 'configmaps' : 'secrets'), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields7[0] + ": a copy may go only where you could write it; you lack " + q.verb + ' on ' + (variables.spec.?target.?kind.orValue(variables.spec.?source.?kind.orValue("Secret")) == 'ConfigMap' ? 'configmaps' : 'secrets') + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (2 * size(variables.where7) * size(variables.which7) < variables.count7 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where8
              expression: "1 * size(variables.namespaces8) <= variables.allowance ? variables.namespaces8 : ['']"
            - name: which8
              expression: "1 * size(variables.where8) * size(variables.names8) <= variables.allowance ? variables.names8 : ['']"
            - name: questions8
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count8 > 0 && slot < 1 * size(variables.where8) * size(variables.which8))
                .map(slot, {"verb": ["delete"][slot % 1], "scope": string(variables.where8[slot / 1 / size(variables.which8)]), "name": string(variables.which8[slot / 1 % size(variables.which8)])})
                .map(q, {"group": "", "resource": string(variables.spec.?target.?kind.orValue(variables.spec.?source.?kind.orValue("Secret")) == 'ConfigMap' ? 'configmaps' : 'secrets'), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields8[0] + ": a share may take over only what you could delete; you lack " + q.verb + ' on ' + (variables.spec.?target.?kind.orValue(variables.spec.?source.?kind.orValue("Secret")) == 'ConfigMap' ? 'configmaps' : 'secrets') + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where8) * size(variables.which8) < variables.count8 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where9
              expression: "1 * size(variables.namespaces9) <= variables.allowance ? variables.namespaces9 : ['']"
            - name: which9
              expression: "1 * size(variables.where9) * size(variables.names9) <= variables.allowance ? variables.names9 : ['']"
            - name: questions9
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count9 > 0 && slot < 1 * size(variables.where9) * size(variables.which9))
                .map(slot, {"verb": ["patch"][slot % 1], "scope": string(variables.where9[slot / 1 / size(variables.which9)]), "name": string(variables.which9[slot / 1 % size(variables.which9)])})
                .map(q, {"group": "apps", "resource": string("deployments"), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields9[0] + ": a share may restart only a workload that you may patch; you lack " + q.verb + ' on ' + ("deployments") + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where9) * size(variables.which9) < variables.count9 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where10
              expression: "1 * size(variables.namespaces10) <= variables.allowance ? variables.namespaces10 : ['']"
            - name: which10
              expression: "1 * size(variables.where10) * size(variables.names10) <= variables.allowance ? variables.names10 : ['']"
            - name: questions10
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count10 > 0 && slot < 1 * size(variables.where10) * size(variables.which10))
                .map(slot, {"verb": ["patch"][slot % 1], "scope": string(variables.where10[slot / 1 / size(variables.which10)]), "name": string(variables.which10[slot / 1 % size(variables.which10)])})
                .map(q, {"group": "apps", "resource": string("statefulsets"), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields10[0] + ": a share may restart only a workload that you may patch; you lack " + q.verb + ' on ' + ("statefulsets") + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where10) * size(variables.which10) < variables.count10 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where11
              expression: "1 * size(variables.namespaces11) <= variables.allowance ? variables.namespaces11 : ['']"
            - name: which11
              expression: "1 * size(variables.where11) * size(variables.names11) <= variables.allowance ? variables.names11 : ['']"
            - name: questions11
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count11 > 0 && slot < 1 * size(variables.where11) * size(variables.which11))
                .map(slot, {"verb": ["patch"][slot % 1], "scope": string(variables.where11[slot / 1 / size(variables.which11)]), "name": string(variables.which11[slot / 1 % size(variables.which11)])})
                .map(q, {"group": "apps", "resource": string("daemonsets"), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields11[0] + ": a share may restart only a workload that you may patch; you lack " + q.verb + ' on ' + ("daemonsets") + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where11) * size(variables.which11) < variables.count11 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where12
              expression: "1 * size(variables.namespaces12) <= variables.allowance ? variables.namespaces12 : ['']"
            - name: which12
              expression: "1 * size(variables.where12) * size(variables.names12) <= variables.allowance ? variables.names12 : ['']"
            - name: questions12
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count12 > 0 && slot < 1 * size(variables.where12) * size(variables.which12))
                .map(slot, {"verb": ["list"][slot % 1], "scope": string(variables.where12[slot / 1 / size(variables.which12)]), "name": string(variables.which12[slot / 1 % size(variables.which12)])})
                .map(q, {"group": "apps", "resource": string("deployments"), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields12[0] + ": waves may watch only workloads that you may list; you lack " + q.verb + ' on ' + ("deployments") + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where12) * size(variables.which12) < variables.count12 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where13
              expression: "1 * size(variables.namespaces13) <= variables.allowance ? variables.namespaces13 : ['']"
            - name: which13
              expression: "1 * size(variables.where13) * size(variables.names13) <= variables.allowance ? variables.names13 : ['']"
            - name: questions13
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count13 > 0 && slot < 1 * size(variables.where13) * size(variables.which13))
                .map(slot, {"verb": ["list"][slot % 1], "scope": string(variables.where13[slot / 1 / size(variables.which13)]), "name": string(variables.which13[slot / 1 % size(variables.which13)])})
                .map(q, {"group": "apps", "resource": string("statefulsets"), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields13[0] + ": waves may watch only workloads that you may list; you lack " + q.verb + ' on ' + ("statefulsets") + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where13) * size(variables.which13) < variables.count13 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where14
              expression: "1 * size(variables.namespaces14) <= variables.allowance ? variables.namespaces14 : ['']"
            - name: which14
              expression: "1 * size(variables.where14) * size(variables.names14) <= variables.allowance ? variables.names14 : ['']"
            - name: questions14
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count14 > 0 && slot < 1 * size(variables.where14) * size(variables.which14))
                .map(slot, {"verb": ["list"][slot % 1], "scope": string(variables.where14[slot / 1 / size(variables.which14)]), "name": string(variables.which14[slot / 1 % size(variables.which14)])})
                .map(q, {"group": "apps", "resource": string("daemonsets"), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields14[0] + ": waves may watch only workloads that you may list; you lack " + q.verb + ' on ' + ("daemonsets") + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where14) * size(variables.which14) < variables.count14 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: questions
              expression: variables.questions0 + variables.questions1 + variables.questions2 + variables.questions3 + variables.questions4 + variables.questions5 + variables.questions6 + variables.questions7 + variables.questions8 + variables.questions9 + variables.questions10 + variables.questions11 + variables.questions12 + variables.questions13 + variables.questions14
          validations:
            - expression: object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "share-authors.OWN-NAMESPACE.keyward.dev"
              message: share-authors.OWN-NAMESPACE.keyward.dev is in force
            - expression: size(variables.questions) <= 0 || [variables.questions[0]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?0].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 1 || [variables.questions[1]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?1].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 2 || [variables.questions[2]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?2].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 3 || [variables.questions[3]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?3].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 4 || [variables.questions[4]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?4].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 5 || [variables.questions[5]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?5].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 6 || [variables.questions[6]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?6].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 7 || [variables.questions[7]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?7].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 8 || [variables.questions[8]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?8].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 9 || [variables.questions[9]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?9].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 10 || [variables.questions[10]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?10].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 11 || [variables.questions[11]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?11].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 12 || [variables.questions[12]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?12].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 13 || [variables.questions[13]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?13].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 14 || [variables.questions[14]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?14].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 15 || [variables.questions[15]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?15].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 16 || [variables.questions[16]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?16].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 17 || [variables.questions[17]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?17].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 18 || [variables.questions[18]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?18].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 19 || [variables.questions[19]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?19].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 20 || [variables.questions[20]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?20].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 21 || [variables.questions[21]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?21].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 22 || [variables.questions[22]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?22].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 23 || [variables.questions[23]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?23].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: share-authors.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: share-authors.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: export-authors.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - secretexports
                operations:
                  - CREATE
                  - UPDATE
          variables:
            - name: spec
              expression: dyn(object).spec
            - name: roams
              expression: request.namespace == "OWN-NAMESPACE"
            - name: widens
              expression: |-
                {"spec.secrets": oldObject == null || (dyn(object).spec.?secrets != dyn(oldObject).spec.?secrets && !(dyn(object).spec.?secrets.orValue([]).all(entry, entry in dyn(dyn(oldObject).spec.?secrets.orValue([]))))),
                "spec.configMaps": oldObject == null || (dyn(object).spec.?configMaps != dyn(oldObject).spec.?configMaps && !(dyn(object).spec.?configMaps.orValue([]).all(entry, entry in dyn(dyn(oldObject).spec.?configMaps.orValue([]))))),
                "spec.to": oldObject == null || (dyn(object).spec.?to != dyn(oldObject).spec.?to && !(dyn(object).spec.?to.hasValue() && dyn(oldObject).spec.?to.hasValue() && dyn(object).spec.?to.?names.orValue([]).all(entry, entry in dyn(dyn(oldObject).spec.?to.?names.orValue([]))) && dyn(object).spec.?to.?patterns.orValue([]).all(entry, entry in dyn(dyn(oldObject).spec.?to.?patterns.orValue([]))) && (!dyn(object).spec.?to.?selector.hasValue() || (dyn(oldObject).spec.?to.?selector.hasValue() && dyn(oldObject).spec.?to.?selector.?matchLabels.orValue({}).all(key, dyn(object).spec.?to.?selector.?matchLabels[?key] == dyn(oldObject).spec.?to.?selector.?matchLabels[?key]) && dyn(oldObject).spec.?to.?selector.?matchExpressions.orValue([]).all(entry, entry in dyn(dyn(object).spec.?to.?selector.?matchExpressions.orValue([]))))) && dyn(oldObject).spec.?to.?exclude.orValue([]).all(entry, entry in dyn(dyn(object).spec.?to.?exclude.orValue([]))))),
                "spec.suspend": oldObject == null || (dyn(object).spec.?suspend != dyn(oldObject).spec.?suspend && !(dyn(object).spec.?suspend.orValue(false) || !dyn(oldObject).spec.?suspend.orValue(false)))}
            - name: fields0
              expression: '["spec.secrets","spec.to","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces0
              expression: "[request.namespace]"
            - name: names0
              expression: variables.spec.?secrets.orValue([])
            - name: count0
              expression: "true && size(variables.fields0) > 0 ? 1 * size(variables.names0) * size(variables.namespaces0) : 0"
            - name: fields1
              expression: '["spec.configMaps","spec.to","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces1
              expression: "[request.namespace]"
            - name: names1
              expression: variables.spec.?configMaps.orValue([])
            - name: count1
              expression: "true && size(variables.fields1) > 0 ? 1 * size(variables.names1) * size(variables.namespaces1) : 0"
            - name: allowance
              expression: "[variables.count0, variables.count1].sum() <= 24 ? 24 : 24 / size([variables.count0, variables.count1].filter(count, count > 0))"
            - name: where0
              expression: "1 * size(variables.namespaces0) <= variables.allowance ? variables.namespaces0 : ['']"
            - name: which0
              expression: "1 * size(variables.where0) * size(variables.names0) <= variables.allowance ? variables.names0 : ['']"
            - name: questions0
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count0 > 0 && slot < 1 * size(variables.where0) * size(variables.which0))
                .map(slot, {"verb": ["get"][slot % 1], "scope": string(variables.where0[slot / 1 / size(variables.which0)]), "name": string(variables.which0[slot / 1 % size(variables.which0)])})
                .map(q, {"group": "", "resource": string("secrets"), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields0[0] + ": you may export only a Secret that you may get; you lack " + q.verb + ' on ' + ("secrets") + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where0) * size(variables.which0) < variables.count0 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where1
              expression: "1 * size(variables.namespaces1) <= variables.allowance ? variables.namespaces1 : ['']"
            - name: which1
              expression: "1 * size(variables.where1) * size(variables.names1) <= variables.allowance ? variables.names1 : ['']"
            - name: questions1
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count1 > 0 && slot < 1 * size(variables.where1) * size(variables.which1))
                .map(slot, {"verb": ["get"][slot % 1], "scope": string(variables.where1[slot / 1 / size(variables.which1)]), "name": string(variables.which1[slot / 1 % size(variables.which1)])})
                .map(q, {"group": "", "resource": string("configmaps"), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields1[0] + ": you may export only a ConfigMap that you may get; you lack " + q.verb + ' on ' + ("configmaps") + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where1) * size(variables.which1) < variables.count1 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: questions
              expression: variables.questions0 + variables.questions1
          validations:
            - expression: object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "export-authors.OWN-NAMESPACE.keyward.dev"
              message: export-authors.OWN-NAMESPACE.keyward.dev is in force
            - expression: size(variables.questions) <= 0 || [variables.questions[0]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?0].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 1 || [variables.questions[1]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?1].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 2 || [variables.questions[2]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?2].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 3 || [variables.questions[3]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?3].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 4 || [variables.questions[4]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?4].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 5 || [variables.questions[5]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?5].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 6 || [variables.questions[6]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?6].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 7 || [variables.questions[7]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?7].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 8 || [variables.questions[8]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?8].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 9 || [variables.questions[9]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?9].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 10 || [variables.questions[10]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?10].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 11 || [variables.questions[11]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?11].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 12 || [variables.questions[12]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?12].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 13 || [variables.questions[13]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?13].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 14 || [variables.questions[14]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?14].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 15 || [variables.questions[15]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?15].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 16 || [variables.questions[16]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?16].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 17 || [variables.questions[17]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?17].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 18 || [variables.questions[18]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?18].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 19 || [variables.questions[19]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?19].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 20 || [variables.questions[20]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?20].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 21 || [variables.questions[21]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?21].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 22 || [variables.questions[22]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?22].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 23 || [variables.questions[23]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?23].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: export-authors.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: export-authors.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
    mutatingPolicies: []
    objects:
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: Role
        metadata:
          name: keyward-lease-reader
          namespace: OWN-NAMESPACE
          labels:
            app.kubernetes.io/name: keyward
        rules:
          - apiGroups:
              - coordination.k8s.io
            resources:
              - leases
            resourceNames:
              - keyward-controller
            verbs:
              - get
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata:
          name: keyward-lease-reader
          namespace: OWN-NAMESPACE
          labels:
            app.kubernetes.io/name: keyward
        roleRef:
          apiGroup: rbac.authorization.k8s.io
          kind: Role
          name: keyward-lease-reader
        subjects:
          - apiGroup: rbac.authorization.k8s.io
            kind: Group
            name: system:authenticated
      - apiVersion: flowcontrol.apiserver.k8s.io/v1
        kind: FlowSchema
        metadata:
          name: leader-election.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          priorityLevelConfiguration:
            name: leader-election
          matchingPrecedence: 200
          distinguisherMethod:
            type: ByUser
          rules:
            - subjects:
                - kind: ServiceAccount
                  serviceAccount:
                    namespace: OWN-NAMESPACE
                    name: keyward-controller
              resourceRules:
                - apiGroups:
                    - coordination.k8s.io
                  resources:
                    - leases
                  namespaces:
                    - OWN-NAMESPACE
                  verbs:
                    - get
                    - patch
    crds:
      - crds/sharedsecrets.yaml
      - crds/secretexports.yaml
    grantPrefixes:
      - "keyward:OWN-NAMESPACE:sharedsecret:"
      - "keyward:OWN-NAMESPACE:secretexport:"
    uninstallRules:
      clusterWide:
        - apiGroups:
            - keyward.dev
          resources:
            - sharedsecrets
          verbs:
            - list
        - apiGroups:
            - keyward.dev
          resources:
            - secretexports
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - clusterrolebindings
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - rolebindings
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - clusterroles
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - roles
          verbs:
            - list
      scoped:
        - apiGroups:
            - keyward.dev
          resources:
            - sharedsecrets
          verbs:
            - list
        - apiGroups:
            - keyward.dev
          resources:
            - secretexports
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - rolebindings
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - roles
          verbs:
            - list
    aggregatedRoles:
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: keyward:OWN-NAMESPACE:sharing-view
          labels:
            app.kubernetes.io/name: keyward
            rbac.authorization.k8s.io/aggregate-to-view: "true"
        rules:
          - apiGroups:
              - keyward.dev
            resources:
              - sharedsecrets
              - secretexports
            verbs:
              - get
              - list
              - watch
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: keyward:OWN-NAMESPACE:sharing-edit
          labels:
            app.kubernetes.io/name: keyward
            rbac.authorization.k8s.io/aggregate-to-edit: "true"
        rules:
          - apiGroups:
              - keyward.dev
            resources:
              - sharedsecrets
              - secretexports
            verbs:
              - get
              - list
              - watch
              - create
              - update
              - patch
              - delete
              - deletecollection
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: keyward:OWN-NAMESPACE:sharing-admin
          labels:
            app.kubernetes.io/name: keyward
            rbac.authorization.k8s.io/aggregate-to-admin: "true"
        rules:
          - apiGroups:
              - keyward.dev
            resources:
              - sharedsecrets
              - secretexports
            verbs:
              - get
              - list
              - watch
              - create
              - update
              - patch
              - delete
              - deletecollection
          - apiGroups:
              - keyward.dev
            resources:
              - targets/secrets
              - targets/identities
              - targets/configmaps
              - targets/serviceaccounts
              - targets/tokens
              - targets/deployments
              - targets/statefulsets
              - targets/daemonsets
            verbs:
              - write
              - adopt
  tokens:
    grants:
      clusterWide:
        - account: keyward-controller
          namespace: OWN-NAMESPACE
          rule:
            apiGroups:
              - coordination.k8s.io
            resources:
              - leases
            resourceNames:
              - keyward-controller
              - keyward-policy-probe-configmaps
              - keyward-policy-probe-identities
              - keyward-policy-probe-restarts
              - keyward-policy-probe-secrets
              - keyward-policy-probe-serviceaccounts
              - keyward-policy-probe-tokens
            verbs:
              - get
              - create
              - patch
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - ""
            resources:
              - events
            verbs:
              - create
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - registrytokens
            verbs:
              - list
              - watch
              - patch
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - registrytokens/status
            verbs:
              - patch
        - account: keyward-controller
          namespace: OWN-NAMESPACE
          rule:
            apiGroups:
              - ""
            resources:
              - secrets
            resourceNames:
              - keyward-controller-key
            verbs:
              - get
              - create
              - patch
      scoped:
        - account: keyward-controller
          namespace: OWN-NAMESPACE
          rule:
            apiGroups:
              - coordination.k8s.io
            resources:
              - leases
            resourceNames:
              - keyward-controller
              - keyward-policy-probe-configmaps
              - keyward-policy-probe-identities
              - keyward-policy-probe-restarts
              - keyward-policy-probe-secrets
              - keyward-policy-probe-serviceaccounts
              - keyward-policy-probe-tokens
            verbs:
              - get
              - create
              - patch
        - account: keyward-controller
          namespace: SERVED-NAMESPACE
          rule:
            apiGroups:
              - ""
            resources:
              - events
            verbs:
              - create
        - account: keyward-controller
          namespace: SERVED-NAMESPACE
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - registrytokens
            verbs:
              - list
              - watch
              - patch
        - account: keyward-controller
          namespace: SERVED-NAMESPACE
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - registrytokens/status
            verbs:
              - patch
        - account: keyward-controller
          namespace: OWN-NAMESPACE
          rule:
            apiGroups:
              - ""
            resources:
              - secrets
            resourceNames:
              - keyward-controller-key
            verbs:
              - get
              - create
              - patch
    policies:
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: secrets.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - "*"
                resources:
                  - secrets
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
              - apiGroups:
                  - coordination.k8s.io
                apiVersions:
                  - "*"
                resources:
                  - leases
                operations:
                  - CREATE
                resourceNames:
                  - keyward-policy-probe-secrets
          matchConditions:
            - name: caller
              expression: |-
                request.userInfo.username == "system:serviceaccount:OWN-NAMESPACE:keyward-controller" ||
                (request.userInfo.username.startsWith('system:serviceaccount:') && size(request.userInfo.username.split(':')) == 4 &&
                (authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() ||
                (request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed())))
            - name: not-routine
              expression: |-
                !(request.operation == 'UPDATE' &&
                oldObject.metadata.?labels[?"keyward.dev/role"].orValue('') == 'copy' &&
                oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward" &&
                object.metadata.?labels == oldObject.metadata.?labels &&
                object.metadata.?finalizers == oldObject.metadata.?finalizers &&
                object.metadata.?labels[?"owner"].orValue('') != 'helm' &&
                request.name != "keyward-dry-run" &&
                !(object.?type.orValue('') in ["kubernetes.io/service-account-token","bootstrap.kubernetes.io/token","helm.sh/release.v1"]) &&
                authorizer.group('').resource('secrets').namespace(request.namespace).name((object == null ? oldObject : object).metadata.name).check('patch').allowed())
          variables:
            - name: actedAs
              expression: authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() && !authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name('*:*').check('impersonate').allowed()
            - name: grantedAbroad
              expression: request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed() && !authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name('*:*').check('obey').allowed()
            - name: spared
              expression: '!(request.userInfo.username == "system:serviceaccount:OWN-NAMESPACE:keyward-controller") && (!(variables.actedAs || variables.grantedAbroad))'
            - name: named
              expression: "authorizer.group('').resource('secrets').namespace(request.namespace).name((object == null ? oldObject : object).metadata.name).check('patch').allowed()"
            - name: adoption
              expression: object.metadata.?annotations[?"keyward.dev/adopted-from"].orValue('').split(' ')
            - name: takenOver
              expression: |-
                object != null && !(oldObject == null || oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward") && object.metadata.?labels[?"keyward.dev/role"].orValue('') == 'copy' &&
                size(variables.adoption) == 2 && variables.adoption[1].contains('/') &&
                variables.adoption[1] != request.namespace + '/' + request.name && (
                variables.adoption[0] == 'reflector' ? oldObject.metadata.?annotations[?"reflector.v1.k8s.emberstack.com/reflects"].orValue('').trim() == variables.adoption[1] :
                variables.adoption[0] == 'kubed' ? oldObject.metadata.?annotations[?"kubed.appscode.com/origin"].orValue('').replace(' ', '').contains('"namespace":"' + variables.adoption[1].split('/')[0] + '"') && oldObject.metadata.?annotations[?"kubed.appscode.com/origin"].orValue('').replace(' ', '').contains('"name":"' + variables.adoption[1].split('/')[1] + '"') :
                variables.adoption[0] == 'replicator' && ("replicator.v1.mittwald.de/replicate-from" in oldObject.metadata.?annotations.orValue({})
                ? oldObject.metadata.?annotations[?"replicator.v1.mittwald.de/replicate-from"].orValue('').trim() == variables.adoption[1]
                : oldObject.metadata.?annotations[?"replicator.v1.mittwald.de/replicated-at"].orValue('') != '' && variables.adoption[1].endsWith('/' + request.name))) &&
                authorizer.group("keyward.dev").resource("targets").subresource("secrets").namespace(request.namespace).name(request.name + ' ' + object.metadata.?annotations[?"keyward.dev/adopted-from"].orValue('')).check("adopt").allowed()
            - name: isBundle
              expression: oldObject != null && oldObject.metadata.?labels[?"keyward.dev/role"].orValue('') == 'bundle'
            - name: addedOwners
              expression: object.metadata.?ownerReferences.orValue([]).filter(owner, !(owner in oldObject.metadata.?ownerReferences.orValue([])))
            - name: ownerIsGranted
              expression: authorizer.group("keyward.dev").resource("owners").namespace(request.namespace).name(object.metadata.name + ' ' + variables.addedOwners[0].apiVersion + ' ' + variables.addedOwners[0].kind + ' ' + variables.addedOwners[0].name).check('assign').allowed() && authorizer.group("keyward.dev").resource("owners").namespace(request.namespace).name(object.metadata.name + ' ' + variables.addedOwners[0].uid).check('assign').allowed()
            - name: hasGrantedOwner
              expression: authorizer.group("keyward.dev").resource("owners").namespace(request.namespace).name(object.metadata.name + ' ' + oldObject.metadata.?annotations[?"keyward.dev/owner-uid"].orValue('')).check('assign').allowed() && !authorizer.group("keyward.dev").resource("owners").namespace(request.namespace).name(object.metadata.name + ' ' + '').check('assign').allowed()
            - name: choice
              expression: dyn(object).metadata.?selfLink.orValue(object.metadata.?annotations[?"keyward.dev/chosen-by"].orValue(''))
            - name: choiceIsGranted
              expression: "variables.choice.startsWith('write where ') && authorizer.group(\"keyward.dev\").resource(\"targets\").subresource(variables.named ? 'secrets' : 'identities').namespace(request.namespace).name(request.name).check(variables.choice).allowed()"
            - name: words
              expression: variables.choice.split(' ').map(word, word.split(':'))
            - name: labels
              expression: namespaceObject.metadata.?labels.orValue({})
            - name: matched
              expression: |-
                variables.choiceIsGranted && namespaceObject.metadata.?annotations[?"keyward.dev/exclude"].orValue('') != 'true' && !variables.words.exists(word, word[0] == 'exclude' && request.namespace.matches('^' + word[1].replace('?', '.').replace('*', '.*') + '$')) &&
                (variables.words.exists(word, word[0] == 'pattern' && request.namespace.matches('^' + word[1].replace('?', '.').replace('*', '.*') + '$')) || (['selector'] in variables.words && variables.words.all(word, word[0] != 'label' ||
                (word[1] in variables.labels && (!word[2].endsWith('In') || variables.labels[word[1]] in word[3].split(','))) == (word[2] in ['In', 'Exists']))))
            - name: confined
              expression: "authorizer.group(\"keyward.dev\").resource(\"targets\").subresource(variables.named ? 'secrets' : 'identities').namespace('').name(request.name).check(\"confine\").allowed()"
            - name: listed
              expression: "authorizer.group(\"keyward.dev\").resource(\"targets\").subresource(variables.named ? 'secrets' : 'identities').namespace(request.namespace).name(request.name).check(\"write\").allowed() || authorizer.group(\"keyward.dev\").resource(\"targets\").subresource(variables.named ? 'secrets' : 'identities').namespace(request.namespace).name(request.name).check(\"write in \" + request.namespace).allowed()"
            - name: onTarget
              expression: |-
                (oldObject != null && (oldObject == null || oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward") ||
                (request.dryRun && request.name == "keyward-policy-probe")) ||
                variables.matched || !variables.confined || variables.listed
          validations:
            - expression: |-
                (object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "secrets.OWN-NAMESPACE.keyward.dev") ||
                variables.spared
              message: secrets.OWN-NAMESPACE.keyward.dev is in force
            - expression: |-
                (object == null || object.?type.orValue('') != "kubernetes.io/service-account-token") ||
                variables.spared
              message: Keyward may not write a service-account-token Secret
              reason: Forbidden
            - expression: |-
                (object == null || !(object.?type.orValue('') in ["bootstrap.kubernetes.io/token","helm.sh/release.v1"])) ||
                variables.spared
              message: Keyward may not write a bootstrap token or a Helm release
              reason: Forbidden
            - expression: |-
                (oldObject == null || oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward" || variables.takenOver) ||
                variables.spared
              message: Keyward may not change or delete a Secret that is not its own
              reason: Forbidden
            - expression: |-
                (object == null || oldObject == null || object.metadata.?labels[?"keyward.dev/role"].orValue('') == oldObject.metadata.?labels[?"keyward.dev/role"].orValue('') || variables.takenOver) ||
                variables.spared
              message: Keyward may not change what one of its Secrets is for
              reason: Forbidden
            - expression: |-
                (request.dryRun || request.name != "keyward-dry-run") ||
                variables.spared
              message: the name keyward-dry-run is only for dry runs
              reason: Forbidden
            - expression: |-
                (object == null || object.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward") ||
                variables.spared
              message: Keyward must label its Secrets app.kubernetes.io/managed-by=keyward
              reason: Forbidden
            - expression: |-
                (!variables.isBundle || (object != null && oldObject.?data.orValue({}).all(key, (key == 'talosconfig' && object.metadata.name.endsWith('-talosconfig')) || object.?data[?key] == oldObject.data[?key]))) ||
                variables.spared
              message: Keyward may not delete or overwrite a bundle
              reason: Forbidden
            - expression: |-
                (!variables.isBundle || object == null || (object.metadata.?labels == oldObject.metadata.?labels &&
                object.metadata.?finalizers == oldObject.metadata.?finalizers &&
                object.?immutable == oldObject.?immutable &&
                object.metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/") && key != "keyward.dev/owner") || oldObject.metadata.?annotations[?key] == object.metadata.?annotations[?key]) &&
                oldObject.metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/") && key != "keyward.dev/owner") || object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key]))) ||
                variables.spared
              message: Keyward may change only its own notes on a bundle's Secret
              reason: Forbidden
            - expression: |-
                (!variables.isBundle || object == null ||
                (object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences && object.metadata.?annotations[?"keyward.dev/owner-uid"].orValue('') == oldObject.metadata.?annotations[?"keyward.dev/owner-uid"].orValue('')) ||
                (!variables.hasGrantedOwner && (size(variables.addedOwners) == 0
                ? size(object.metadata.?ownerReferences.orValue([])) == 0 || oldObject.metadata.?ownerReferences.orValue([]).all(owner, owner in object.metadata.?ownerReferences.orValue([]))
                : size(variables.addedOwners) == 1 && variables.ownerIsGranted))) ||
                variables.spared
              message: Keyward may give a bundle's Secret only the owner that keyward rbac has granted for it
              reason: Forbidden
            - expression: |-
                (object == null || object.metadata.?labels[?"owner"].orValue('') != 'helm') ||
                variables.spared
              message: Keyward may not label a Secret as a Helm release
              reason: Forbidden
            - expression: |-
                (object == null || object.metadata.?finalizers.orValue([]).all(name, oldObject != null && name in oldObject.metadata.?finalizers.orValue([]))) ||
                variables.spared
              message: Keyward may not add a finalizer to a Secret
              reason: Forbidden
            - expression: |-
                ((object == null ? oldObject : object).metadata.?labels[?"keyward.dev/role"].orValue('') == 'identity' || variables.named) ||
                variables.spared
              message: without a grant by name, Keyward may write only pull Secrets that are marked as identities
              reason: Forbidden
            - expression: |-
                (variables.onTarget || variables.choiceIsGranted) ||
                variables.spared
              message: keyward rbac has not granted this write for this namespace
              reason: Forbidden
            - expression: |-
                (variables.onTarget) ||
                variables.spared
              message: the selector and the patterns that were granted do not choose this namespace
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: secrets.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: secrets.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: objects.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - "*"
                resources:
                  - secrets
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
                resourceNames:
                  - keyward-policy-probe
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - "*"
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
            excludeResourceRules:
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - nodedeliveries
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - revisionreviews
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
          matchConditions:
            - name: caller
              expression: request.userInfo.username in ["system:serviceaccount:OWN-NAMESPACE:keyward-controller"]
            - name: group-or-probe
              expression: request.resource.group != '' || (object != null && object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') == "objects.OWN-NAMESPACE.keyward.dev")
          validations:
            - expression: object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "objects.OWN-NAMESPACE.keyward.dev"
              message: objects.OWN-NAMESPACE.keyward.dev is in force
            - expression: request.operation == 'UPDATE' && dyn(object).?spec == dyn(oldObject).?spec
              message: Keyward may not write the spec of an object, nor delete one
              reason: Forbidden
            - expression: |-
                object.metadata.?labels == oldObject.metadata.?labels &&
                object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
                object.metadata.?generateName == oldObject.metadata.?generateName &&
                object.metadata.?finalizers.orValue([]).filter(name, name != "keyward.dev/cleanup") == oldObject.metadata.?finalizers.orValue([]).filter(name, name != "keyward.dev/cleanup") &&
                object.metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/") && key != "keyward.dev/approve") || oldObject.metadata.?annotations[?key] == object.metadata.?annotations[?key]) &&
                oldObject.metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/") && key != "keyward.dev/approve") || object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key])
              message: Keyward may change only its own finalizer and annotations on an object, and never keyward.dev/approve
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: objects.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: objects.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: tokens.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - "*"
                resources:
                  - serviceaccounts/token
                operations:
                  - CREATE
              - apiGroups:
                  - coordination.k8s.io
                apiVersions:
                  - "*"
                resources:
                  - leases
                operations:
                  - CREATE
                resourceNames:
                  - keyward-policy-probe-tokens
          matchConditions:
            - name: caller
              expression: |-
                request.userInfo.username == "system:serviceaccount:OWN-NAMESPACE:keyward-controller" ||
                (request.userInfo.username.startsWith('system:serviceaccount:') && size(request.userInfo.username.split(':')) == 4 &&
                (authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() ||
                (request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed())))
          variables:
            - name: actedAs
              expression: authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() && !authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name('*:*').check('impersonate').allowed()
            - name: grantedAbroad
              expression: request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed() && !authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name('*:*').check('obey').allowed()
            - name: spared
              expression: '!(request.userInfo.username == "system:serviceaccount:OWN-NAMESPACE:keyward-controller") && (!(variables.actedAs || variables.grantedAbroad))'
            - name: audiences
              expression: object.spec.?audiences.orValue([])
            - name: single
              expression: size(variables.audiences) == 1 && variables.audiences[0] != ''
            - name: exchanged
              expression: variables.single && object.spec.expirationSeconds <= 600 && authorizer.group("keyward.dev").resource("exchanges").namespace(request.namespace).name(request.name + ':' + variables.audiences[0]).check('request').allowed()
            - name: boundTo
              expression: "object.spec.?boundObjectRef.?kind.orValue('') == 'Secret' ? object.spec.boundObjectRef.?name.orValue('') : ''"
            - name: choice
              expression: dyn(object).metadata.?selfLink.orValue(object.metadata.?annotations[?"keyward.dev/chosen-by"].orValue(''))
            - name: choiceIsGranted
              expression: variables.choice.startsWith('write where ') && authorizer.group("keyward.dev").resource("targets").subresource('tokens').namespace(request.namespace).name(request.name).check(variables.choice).allowed()
            - name: words
              expression: variables.choice.split(' ').map(word, word.split(':'))
            - name: labels
              expression: namespaceObject.metadata.?labels.orValue({})
            - name: matched
              expression: |-
                variables.choiceIsGranted && namespaceObject.metadata.?annotations[?"keyward.dev/exclude"].orValue('') != 'true' && !variables.words.exists(word, word[0] == 'exclude' && request.namespace.matches('^' + word[1].replace('?', '.').replace('*', '.*') + '$')) &&
                (variables.words.exists(word, word[0] == 'pattern' && request.namespace.matches('^' + word[1].replace('?', '.').replace('*', '.*') + '$')) || (['selector'] in variables.words && variables.words.all(word, word[0] != 'label' ||
                (word[1] in variables.labels && (!word[2].endsWith('In') || variables.labels[word[1]] in word[3].split(','))) == (word[2] in ['In', 'Exists']))))
            - name: confined
              expression: authorizer.group("keyward.dev").resource("targets").subresource('tokens').namespace('').name(request.name).check("confine").allowed()
            - name: listed
              expression: authorizer.group("keyward.dev").resource("targets").subresource('tokens').namespace(request.namespace).name(request.name).check("write").allowed() || authorizer.group("keyward.dev").resource("targets").subresource('tokens').namespace(request.namespace).name(request.name).check("write in " + request.namespace).allowed()
            - name: onTarget
              expression: |-
                ((variables.boundTo.startsWith(request.name + '-') && authorizer.group("keyward.dev").resource("targets").subresource('tokens').namespace(request.namespace).name(request.name).check("renew " + variables.boundTo.substring(size(request.name) + 1)).allowed()) ||
                (variables.boundTo == "keyward-policy-probe" && object.spec.boundObjectRef.?uid.orValue('') == 'none')) ||
                variables.matched || !variables.confined || variables.listed
          validations:
            - expression: |-
                (object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "tokens.OWN-NAMESPACE.keyward.dev") ||
                variables.spared
              message: tokens.OWN-NAMESPACE.keyward.dev is in force
            - expression: |-
                (variables.exchanged || (variables.single && authorizer.group("keyward.dev").resource("audiences").namespace(request.namespace).name(variables.audiences[0]).check('request').allowed())) ||
                variables.spared
              message: Keyward may request tokens only for one audience that keyward rbac has granted
              reason: Forbidden
            - expression: |-
                (variables.exchanged || object.spec.?boundObjectRef.?kind.orValue('') == 'Secret') ||
                variables.spared
              message: Keyward may request only tokens that are bound to a Secret
              reason: Forbidden
            - expression: |-
                (variables.onTarget || variables.choiceIsGranted) ||
                variables.spared
              message: keyward rbac has not granted this write for this namespace
              reason: Forbidden
            - expression: |-
                (variables.onTarget) ||
                variables.spared
              message: the selector and the patterns that were granted do not choose this namespace
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: tokens.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: tokens.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: registrytokens.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - registrytokens
                operations:
                  - CREATE
                  - UPDATE
          variables:
            - name: spec
              expression: dyn(object).spec
            - name: roams
              expression: request.namespace == "OWN-NAMESPACE"
            - name: widens
              expression: |-
                {"spec.secretName": oldObject == null || dyn(object).spec.?secretName != dyn(oldObject).spec.?secretName,
                "spec.registries": oldObject == null || (dyn(object).spec.?registries != dyn(oldObject).spec.?registries && !(dyn(object).spec.?registries.value()[0] == dyn(oldObject).spec.?registries.value()[0] && dyn(object).spec.?registries.orValue([]).all(entry, entry in dyn(dyn(oldObject).spec.?registries.orValue([]))))),
                "spec.identity": oldObject == null || dyn(object).spec.?identity != dyn(oldObject).spec.?identity,
                "spec.aws": oldObject == null || dyn(object).spec.?aws != dyn(oldObject).spec.?aws,
                "spec.google": oldObject == null || dyn(object).spec.?google != dyn(oldObject).spec.?google,
                "spec.azure": oldObject == null || dyn(object).spec.?azure != dyn(oldObject).spec.?azure,
                "spec.quay": oldObject == null || dyn(object).spec.?quay != dyn(oldObject).spec.?quay,
                "spec.jfrog": oldObject == null || dyn(object).spec.?jfrog != dyn(oldObject).spec.?jfrog,
                "spec.exchange": oldObject == null || dyn(object).spec.?exchange != dyn(oldObject).spec.?exchange,
                "spec.serviceAccountName": oldObject == null || dyn(object).spec.?serviceAccountName != dyn(oldObject).spec.?serviceAccountName,
                "spec.suspend": oldObject == null || (dyn(object).spec.?suspend != dyn(oldObject).spec.?suspend && !(dyn(object).spec.?suspend.orValue(false) || !dyn(oldObject).spec.?suspend.orValue(false)))}
            - name: fields0
              expression: '["spec.serviceAccountName","spec.secretName","spec.registries","spec.identity","spec.aws","spec.google","spec.azure","spec.quay","spec.jfrog","spec.exchange","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces0
              expression: "[request.namespace]"
            - name: names0
              expression: "[string(variables.spec.serviceAccountName)]"
            - name: count0
              expression: "has(variables.spec.serviceAccountName) && size(variables.fields0) > 0 ? 1 * size(variables.names0) * size(variables.namespaces0) : 0"
            - name: fields1
              expression: '["spec.identity","spec.secretName","spec.registries","spec.aws","spec.google","spec.azure","spec.quay","spec.jfrog","spec.exchange","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces1
              expression: "[request.namespace]"
            - name: names1
              expression: "has(variables.spec.identity) ? [variables.spec.identity.serviceAccount] : []"
            - name: count1
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields1) > 0 ? 1 * size(variables.names1) * size(variables.namespaces1) : 0"
            - name: fields2
              expression: '["spec.aws","spec.secretName","spec.registries","spec.identity","spec.google","spec.azure","spec.quay","spec.jfrog","spec.exchange","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces2
              expression: "[request.namespace]"
            - name: names2
              expression: "variables.spec.?aws.?keysFrom.hasValue() ? [variables.spec.aws.keysFrom.name] : []"
            - name: count2
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields2) > 0 ? 1 * size(variables.names2) * size(variables.namespaces2) : 0"
            - name: fields3
              expression: '["spec.secretName","spec.registries","spec.identity","spec.aws","spec.google","spec.azure","spec.quay","spec.jfrog","spec.exchange","spec.serviceAccountName","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces3
              expression: "[request.namespace]"
            - name: names3
              expression: "[variables.spec.?secretName.orValue(object.metadata.name)]"
            - name: count3
              expression: "!has(variables.spec.serviceAccountName) && size(variables.fields3) > 0 ? 2 * size(variables.names3) * size(variables.namespaces3) : 0"
            - name: allowance
              expression: "[variables.count0, variables.count1, variables.count2, variables.count3].sum() <= 24 ? 24 : 24 / size([variables.count0, variables.count1, variables.count2, variables.count3].filter(count, count > 0))"
            - name: where0
              expression: "1 * size(variables.namespaces0) <= variables.allowance ? variables.namespaces0 : ['']"
            - name: which0
              expression: "1 * size(variables.where0) * size(variables.names0) <= variables.allowance ? variables.names0 : ['']"
            - name: questions0
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count0 > 0 && slot < 1 * size(variables.where0) * size(variables.which0))
                .map(slot, {"verb": ["impersonate"][slot % 1], "scope": string(variables.where0[slot / 1 / size(variables.which0)]), "name": string(variables.which0[slot / 1 % size(variables.which0)])})
                .map(q, {"group": "", "resource": string("serviceaccounts"), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields0[0] + ": only someone who may impersonate an account can have Keyward act as it; you lack " + q.verb + ' on ' + ("serviceaccounts") + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where0) * size(variables.which0) < variables.count0 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where1
              expression: "1 * size(variables.namespaces1) <= variables.allowance ? variables.namespaces1 : ['']"
            - name: which1
              expression: "1 * size(variables.where1) * size(variables.names1) <= variables.allowance ? variables.names1 : ['']"
            - name: questions1
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count1 > 0 && slot < 1 * size(variables.where1) * size(variables.which1))
                .map(slot, {"verb": ["create"][slot % 1], "scope": string(variables.where1[slot / 1 / size(variables.which1)]), "name": string(variables.which1[slot / 1 % size(variables.which1)])})
                .map(q, {"group": "", "resource": string('serviceaccounts'), "subresource": "token", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields1[0] + ": only someone who may create tokens for an account can have them exchanged; you lack " + q.verb + ' on ' + ('serviceaccounts') + "/token" + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where1) * size(variables.which1) < variables.count1 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where2
              expression: "1 * size(variables.namespaces2) <= variables.allowance ? variables.namespaces2 : ['']"
            - name: which2
              expression: "1 * size(variables.where2) * size(variables.names2) <= variables.allowance ? variables.names2 : ['']"
            - name: questions2
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count2 > 0 && slot < 1 * size(variables.where2) * size(variables.which2))
                .map(slot, {"verb": ["get"][slot % 1], "scope": string(variables.where2[slot / 1 / size(variables.which2)]), "name": string(variables.which2[slot / 1 % size(variables.which2)])})
                .map(q, {"group": "", "resource": string('secrets'), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields2[0] + ": only someone who may get a Secret can name it in keysFrom; you lack " + q.verb + ' on ' + ('secrets') + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where2) * size(variables.which2) < variables.count2 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where3
              expression: "2 * size(variables.namespaces3) <= variables.allowance ? variables.namespaces3 : ['']"
            - name: which3
              expression: "2 * size(variables.where3) * size(variables.names3) <= variables.allowance ? variables.names3 : ['']"
            - name: questions3
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count3 > 0 && slot < 2 * size(variables.where3) * size(variables.which3))
                .map(slot, {"verb": ["create","patch"][slot % 2], "scope": string(variables.where3[slot / 2 / size(variables.which3)]), "name": string(variables.which3[slot / 2 % size(variables.which3)])})
                .map(q, {"group": "", "resource": string('secrets'), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields3[0] + ": the token may go only into a Secret that you could write; you lack " + q.verb + ' on ' + ('secrets') + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (2 * size(variables.where3) * size(variables.which3) < variables.count3 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: questions
              expression: variables.questions0 + variables.questions1 + variables.questions2 + variables.questions3
          validations:
            - expression: object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "registrytokens.OWN-NAMESPACE.keyward.dev"
              message: registrytokens.OWN-NAMESPACE.keyward.dev is in force
            - expression: size(variables.questions) <= 0 || [variables.questions[0]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?0].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 1 || [variables.questions[1]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?1].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 2 || [variables.questions[2]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?2].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 3 || [variables.questions[3]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?3].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 4 || [variables.questions[4]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?4].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 5 || [variables.questions[5]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?5].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 6 || [variables.questions[6]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?6].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 7 || [variables.questions[7]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?7].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 8 || [variables.questions[8]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?8].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 9 || [variables.questions[9]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?9].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 10 || [variables.questions[10]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?10].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 11 || [variables.questions[11]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?11].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 12 || [variables.questions[12]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?12].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 13 || [variables.questions[13]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?13].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 14 || [variables.questions[14]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?14].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 15 || [variables.questions[15]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?15].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 16 || [variables.questions[16]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?16].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 17 || [variables.questions[17]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?17].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 18 || [variables.questions[18]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?18].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 19 || [variables.questions[19]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?19].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 20 || [variables.questions[20]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?20].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 21 || [variables.questions[21]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?21].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 22 || [variables.questions[22]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?22].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 23 || [variables.questions[23]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?23].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: registrytokens.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: registrytokens.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
    mutatingPolicies: []
    objects:
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: Role
        metadata:
          name: keyward-lease-reader
          namespace: OWN-NAMESPACE
          labels:
            app.kubernetes.io/name: keyward
        rules:
          - apiGroups:
              - coordination.k8s.io
            resources:
              - leases
            resourceNames:
              - keyward-controller
            verbs:
              - get
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata:
          name: keyward-lease-reader
          namespace: OWN-NAMESPACE
          labels:
            app.kubernetes.io/name: keyward
        roleRef:
          apiGroup: rbac.authorization.k8s.io
          kind: Role
          name: keyward-lease-reader
        subjects:
          - apiGroup: rbac.authorization.k8s.io
            kind: Group
            name: system:authenticated
      - apiVersion: flowcontrol.apiserver.k8s.io/v1
        kind: FlowSchema
        metadata:
          name: leader-election.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          priorityLevelConfiguration:
            name: leader-election
          matchingPrecedence: 200
          distinguisherMethod:
            type: ByUser
          rules:
            - subjects:
                - kind: ServiceAccount
                  serviceAccount:
                    namespace: OWN-NAMESPACE
                    name: keyward-controller
              resourceRules:
                - apiGroups:
                    - coordination.k8s.io
                  resources:
                    - leases
                  namespaces:
                    - OWN-NAMESPACE
                  verbs:
                    - get
                    - patch
    crds:
      - crds/registrytokens.yaml
    grantPrefixes:
      - "keyward:OWN-NAMESPACE:registrytoken:"
    uninstallRules:
      clusterWide:
        - apiGroups:
            - keyward.dev
          resources:
            - registrytokens
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - clusterrolebindings
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - rolebindings
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - clusterroles
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - roles
          verbs:
            - list
      scoped:
        - apiGroups:
            - keyward.dev
          resources:
            - registrytokens
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - rolebindings
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - roles
          verbs:
            - list
    aggregatedRoles:
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: keyward:OWN-NAMESPACE:tokens-view
          labels:
            app.kubernetes.io/name: keyward
            rbac.authorization.k8s.io/aggregate-to-view: "true"
        rules:
          - apiGroups:
              - keyward.dev
            resources:
              - registrytokens
            verbs:
              - get
              - list
              - watch
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: keyward:OWN-NAMESPACE:tokens-edit
          labels:
            app.kubernetes.io/name: keyward
            rbac.authorization.k8s.io/aggregate-to-edit: "true"
        rules:
          - apiGroups:
              - keyward.dev
            resources:
              - registrytokens
            verbs:
              - get
              - list
              - watch
              - create
              - update
              - patch
              - delete
              - deletecollection
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: keyward:OWN-NAMESPACE:tokens-admin
          labels:
            app.kubernetes.io/name: keyward
            rbac.authorization.k8s.io/aggregate-to-admin: "true"
        rules:
          - apiGroups:
              - keyward.dev
            resources:
              - registrytokens
            verbs:
              - get
              - list
              - watch
              - create
              - update
              - patch
              - delete
              - deletecollection
          - apiGroups:
              - keyward.dev
            resources:
              - targets/secrets
              - targets/identities
              - targets/configmaps
              - targets/serviceaccounts
              - targets/tokens
              - targets/deployments
              - targets/statefulsets
              - targets/daemonsets
            verbs:
              - write
              - adopt
          - apiGroups:
              - keyward.dev
            resources:
              - exchanges
            verbs:
              - request
  restarts:
    grants:
      clusterWide:
        - account: keyward-controller
          namespace: OWN-NAMESPACE
          rule:
            apiGroups:
              - coordination.k8s.io
            resources:
              - leases
            resourceNames:
              - keyward-controller
              - keyward-policy-probe-configmaps
              - keyward-policy-probe-identities
              - keyward-policy-probe-restarts
              - keyward-policy-probe-secrets
              - keyward-policy-probe-serviceaccounts
              - keyward-policy-probe-tokens
            verbs:
              - get
              - create
              - patch
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - ""
            resources:
              - events
            verbs:
              - create
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - restartpolicies
            verbs:
              - list
              - watch
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - restartpolicies/status
            verbs:
              - patch
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - ""
            resources:
              - namespaces
            verbs:
              - list
              - watch
        - account: keyward-controller
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - revisionreviews
            verbs:
              - create
        - account: keyward-controller
          namespace: OWN-NAMESPACE
          rule:
            apiGroups:
              - ""
            resources:
              - secrets
            resourceNames:
              - keyward-controller-key
            verbs:
              - get
              - create
              - patch
      scoped:
        - account: keyward-controller
          namespace: OWN-NAMESPACE
          rule:
            apiGroups:
              - coordination.k8s.io
            resources:
              - leases
            resourceNames:
              - keyward-controller
              - keyward-policy-probe-configmaps
              - keyward-policy-probe-identities
              - keyward-policy-probe-restarts
              - keyward-policy-probe-secrets
              - keyward-policy-probe-serviceaccounts
              - keyward-policy-probe-tokens
            verbs:
              - get
              - create
              - patch
        - account: keyward-controller
          namespace: SERVED-NAMESPACE
          rule:
            apiGroups:
              - ""
            resources:
              - events
            verbs:
              - create
        - account: keyward-controller
          namespace: SERVED-NAMESPACE
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - restartpolicies
            verbs:
              - list
              - watch
        - account: keyward-controller
          namespace: SERVED-NAMESPACE
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - restartpolicies/status
            verbs:
              - patch
        - account: keyward-controller
          namespace: SERVED-NAMESPACE
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - revisionreviews
            verbs:
              - create
        - account: keyward-controller
          namespace: OWN-NAMESPACE
          rule:
            apiGroups:
              - ""
            resources:
              - secrets
            resourceNames:
              - keyward-controller-key
            verbs:
              - get
              - create
              - patch
    policies:
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: secrets.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - "*"
                resources:
                  - secrets
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
              - apiGroups:
                  - coordination.k8s.io
                apiVersions:
                  - "*"
                resources:
                  - leases
                operations:
                  - CREATE
                resourceNames:
                  - keyward-policy-probe-secrets
          matchConditions:
            - name: caller
              expression: |-
                request.userInfo.username == "system:serviceaccount:OWN-NAMESPACE:keyward-controller" ||
                (request.userInfo.username.startsWith('system:serviceaccount:') && size(request.userInfo.username.split(':')) == 4 &&
                (authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() ||
                (request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed())))
            - name: not-routine
              expression: |-
                !(request.operation == 'UPDATE' &&
                oldObject.metadata.?labels[?"keyward.dev/role"].orValue('') == 'copy' &&
                oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward" &&
                object.metadata.?labels == oldObject.metadata.?labels &&
                object.metadata.?finalizers == oldObject.metadata.?finalizers &&
                object.metadata.?labels[?"owner"].orValue('') != 'helm' &&
                request.name != "keyward-dry-run" &&
                !(object.?type.orValue('') in ["kubernetes.io/service-account-token","bootstrap.kubernetes.io/token","helm.sh/release.v1"]) &&
                authorizer.group('').resource('secrets').namespace(request.namespace).name((object == null ? oldObject : object).metadata.name).check('patch').allowed())
          variables:
            - name: actedAs
              expression: authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() && !authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name('*:*').check('impersonate').allowed()
            - name: grantedAbroad
              expression: request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed() && !authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name('*:*').check('obey').allowed()
            - name: spared
              expression: '!(request.userInfo.username == "system:serviceaccount:OWN-NAMESPACE:keyward-controller") && (!(variables.actedAs || variables.grantedAbroad))'
            - name: named
              expression: "authorizer.group('').resource('secrets').namespace(request.namespace).name((object == null ? oldObject : object).metadata.name).check('patch').allowed()"
            - name: adoption
              expression: object.metadata.?annotations[?"keyward.dev/adopted-from"].orValue('').split(' ')
            - name: takenOver
              expression: |-
                object != null && !(oldObject == null || oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward") && object.metadata.?labels[?"keyward.dev/role"].orValue('') == 'copy' &&
                size(variables.adoption) == 2 && variables.adoption[1].contains('/') &&
                variables.adoption[1] != request.namespace + '/' + request.name && (
                variables.adoption[0] == 'reflector' ? oldObject.metadata.?annotations[?"reflector.v1.k8s.emberstack.com/reflects"].orValue('').trim() == variables.adoption[1] :
                variables.adoption[0] == 'kubed' ? oldObject.metadata.?annotations[?"kubed.appscode.com/origin"].orValue('').replace(' ', '').contains('"namespace":"' + variables.adoption[1].split('/')[0] + '"') && oldObject.metadata.?annotations[?"kubed.appscode.com/origin"].orValue('').replace(' ', '').contains('"name":"' + variables.adoption[1].split('/')[1] + '"') :
                variables.adoption[0] == 'replicator' && ("replicator.v1.mittwald.de/replicate-from" in oldObject.metadata.?annotations.orValue({})
                ? oldObject.metadata.?annotations[?"replicator.v1.mittwald.de/replicate-from"].orValue('').trim() == variables.adoption[1]
                : oldObject.metadata.?annotations[?"replicator.v1.mittwald.de/replicated-at"].orValue('') != '' && variables.adoption[1].endsWith('/' + request.name))) &&
                authorizer.group("keyward.dev").resource("targets").subresource("secrets").namespace(request.namespace).name(request.name + ' ' + object.metadata.?annotations[?"keyward.dev/adopted-from"].orValue('')).check("adopt").allowed()
            - name: isBundle
              expression: oldObject != null && oldObject.metadata.?labels[?"keyward.dev/role"].orValue('') == 'bundle'
            - name: addedOwners
              expression: object.metadata.?ownerReferences.orValue([]).filter(owner, !(owner in oldObject.metadata.?ownerReferences.orValue([])))
            - name: ownerIsGranted
              expression: authorizer.group("keyward.dev").resource("owners").namespace(request.namespace).name(object.metadata.name + ' ' + variables.addedOwners[0].apiVersion + ' ' + variables.addedOwners[0].kind + ' ' + variables.addedOwners[0].name).check('assign').allowed() && authorizer.group("keyward.dev").resource("owners").namespace(request.namespace).name(object.metadata.name + ' ' + variables.addedOwners[0].uid).check('assign').allowed()
            - name: hasGrantedOwner
              expression: authorizer.group("keyward.dev").resource("owners").namespace(request.namespace).name(object.metadata.name + ' ' + oldObject.metadata.?annotations[?"keyward.dev/owner-uid"].orValue('')).check('assign').allowed() && !authorizer.group("keyward.dev").resource("owners").namespace(request.namespace).name(object.metadata.name + ' ' + '').check('assign').allowed()
            - name: choice
              expression: dyn(object).metadata.?selfLink.orValue(object.metadata.?annotations[?"keyward.dev/chosen-by"].orValue(''))
            - name: choiceIsGranted
              expression: "variables.choice.startsWith('write where ') && authorizer.group(\"keyward.dev\").resource(\"targets\").subresource(variables.named ? 'secrets' : 'identities').namespace(request.namespace).name(request.name).check(variables.choice).allowed()"
            - name: words
              expression: variables.choice.split(' ').map(word, word.split(':'))
            - name: labels
              expression: namespaceObject.metadata.?labels.orValue({})
            - name: matched
              expression: |-
                variables.choiceIsGranted && namespaceObject.metadata.?annotations[?"keyward.dev/exclude"].orValue('') != 'true' && !variables.words.exists(word, word[0] == 'exclude' && request.namespace.matches('^' + word[1].replace('?', '.').replace('*', '.*') + '$')) &&
                (variables.words.exists(word, word[0] == 'pattern' && request.namespace.matches('^' + word[1].replace('?', '.').replace('*', '.*') + '$')) || (['selector'] in variables.words && variables.words.all(word, word[0] != 'label' ||
                (word[1] in variables.labels && (!word[2].endsWith('In') || variables.labels[word[1]] in word[3].split(','))) == (word[2] in ['In', 'Exists']))))
            - name: confined
              expression: "authorizer.group(\"keyward.dev\").resource(\"targets\").subresource(variables.named ? 'secrets' : 'identities').namespace('').name(request.name).check(\"confine\").allowed()"
            - name: listed
              expression: "authorizer.group(\"keyward.dev\").resource(\"targets\").subresource(variables.named ? 'secrets' : 'identities').namespace(request.namespace).name(request.name).check(\"write\").allowed() || authorizer.group(\"keyward.dev\").resource(\"targets\").subresource(variables.named ? 'secrets' : 'identities').namespace(request.namespace).name(request.name).check(\"write in \" + request.namespace).allowed()"
            - name: onTarget
              expression: |-
                (oldObject != null && (oldObject == null || oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward") ||
                (request.dryRun && request.name == "keyward-policy-probe")) ||
                variables.matched || !variables.confined || variables.listed
          validations:
            - expression: |-
                (object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "secrets.OWN-NAMESPACE.keyward.dev") ||
                variables.spared
              message: secrets.OWN-NAMESPACE.keyward.dev is in force
            - expression: |-
                (object == null || object.?type.orValue('') != "kubernetes.io/service-account-token") ||
                variables.spared
              message: Keyward may not write a service-account-token Secret
              reason: Forbidden
            - expression: |-
                (object == null || !(object.?type.orValue('') in ["bootstrap.kubernetes.io/token","helm.sh/release.v1"])) ||
                variables.spared
              message: Keyward may not write a bootstrap token or a Helm release
              reason: Forbidden
            - expression: |-
                (oldObject == null || oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward" || variables.takenOver) ||
                variables.spared
              message: Keyward may not change or delete a Secret that is not its own
              reason: Forbidden
            - expression: |-
                (object == null || oldObject == null || object.metadata.?labels[?"keyward.dev/role"].orValue('') == oldObject.metadata.?labels[?"keyward.dev/role"].orValue('') || variables.takenOver) ||
                variables.spared
              message: Keyward may not change what one of its Secrets is for
              reason: Forbidden
            - expression: |-
                (request.dryRun || request.name != "keyward-dry-run") ||
                variables.spared
              message: the name keyward-dry-run is only for dry runs
              reason: Forbidden
            - expression: |-
                (object == null || object.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue('') == "keyward") ||
                variables.spared
              message: Keyward must label its Secrets app.kubernetes.io/managed-by=keyward
              reason: Forbidden
            - expression: |-
                (!variables.isBundle || (object != null && oldObject.?data.orValue({}).all(key, (key == 'talosconfig' && object.metadata.name.endsWith('-talosconfig')) || object.?data[?key] == oldObject.data[?key]))) ||
                variables.spared
              message: Keyward may not delete or overwrite a bundle
              reason: Forbidden
            - expression: |-
                (!variables.isBundle || object == null || (object.metadata.?labels == oldObject.metadata.?labels &&
                object.metadata.?finalizers == oldObject.metadata.?finalizers &&
                object.?immutable == oldObject.?immutable &&
                object.metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/") && key != "keyward.dev/owner") || oldObject.metadata.?annotations[?key] == object.metadata.?annotations[?key]) &&
                oldObject.metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/") && key != "keyward.dev/owner") || object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key]))) ||
                variables.spared
              message: Keyward may change only its own notes on a bundle's Secret
              reason: Forbidden
            - expression: |-
                (!variables.isBundle || object == null ||
                (object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences && object.metadata.?annotations[?"keyward.dev/owner-uid"].orValue('') == oldObject.metadata.?annotations[?"keyward.dev/owner-uid"].orValue('')) ||
                (!variables.hasGrantedOwner && (size(variables.addedOwners) == 0
                ? size(object.metadata.?ownerReferences.orValue([])) == 0 || oldObject.metadata.?ownerReferences.orValue([]).all(owner, owner in object.metadata.?ownerReferences.orValue([]))
                : size(variables.addedOwners) == 1 && variables.ownerIsGranted))) ||
                variables.spared
              message: Keyward may give a bundle's Secret only the owner that keyward rbac has granted for it
              reason: Forbidden
            - expression: |-
                (object == null || object.metadata.?labels[?"owner"].orValue('') != 'helm') ||
                variables.spared
              message: Keyward may not label a Secret as a Helm release
              reason: Forbidden
            - expression: |-
                (object == null || object.metadata.?finalizers.orValue([]).all(name, oldObject != null && name in oldObject.metadata.?finalizers.orValue([]))) ||
                variables.spared
              message: Keyward may not add a finalizer to a Secret
              reason: Forbidden
            - expression: |-
                ((object == null ? oldObject : object).metadata.?labels[?"keyward.dev/role"].orValue('') == 'identity' || variables.named) ||
                variables.spared
              message: without a grant by name, Keyward may write only pull Secrets that are marked as identities
              reason: Forbidden
            - expression: |-
                (variables.onTarget || variables.choiceIsGranted) ||
                variables.spared
              message: keyward rbac has not granted this write for this namespace
              reason: Forbidden
            - expression: |-
                (variables.onTarget) ||
                variables.spared
              message: the selector and the patterns that were granted do not choose this namespace
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: secrets.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: secrets.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: objects.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - "*"
                resources:
                  - secrets
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
                resourceNames:
                  - keyward-policy-probe
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - "*"
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
            excludeResourceRules:
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - nodedeliveries
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - revisionreviews
                operations:
                  - CREATE
                  - UPDATE
                  - DELETE
          matchConditions:
            - name: caller
              expression: request.userInfo.username in ["system:serviceaccount:OWN-NAMESPACE:keyward-controller"]
            - name: group-or-probe
              expression: request.resource.group != '' || (object != null && object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') == "objects.OWN-NAMESPACE.keyward.dev")
          validations:
            - expression: object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "objects.OWN-NAMESPACE.keyward.dev"
              message: objects.OWN-NAMESPACE.keyward.dev is in force
            - expression: request.operation == 'UPDATE' && dyn(object).?spec == dyn(oldObject).?spec
              message: Keyward may not write the spec of an object, nor delete one
              reason: Forbidden
            - expression: |-
                object.metadata.?labels == oldObject.metadata.?labels &&
                object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
                object.metadata.?generateName == oldObject.metadata.?generateName &&
                object.metadata.?finalizers.orValue([]).filter(name, name != "keyward.dev/cleanup") == oldObject.metadata.?finalizers.orValue([]).filter(name, name != "keyward.dev/cleanup") &&
                object.metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/") && key != "keyward.dev/approve") || oldObject.metadata.?annotations[?key] == object.metadata.?annotations[?key]) &&
                oldObject.metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/") && key != "keyward.dev/approve") || object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key])
              message: Keyward may change only its own finalizer and annotations on an object, and never keyward.dev/approve
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: objects.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: objects.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: restarts.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - apps
                apiVersions:
                  - "*"
                resources:
                  - deployments
                  - statefulsets
                  - daemonsets
                operations:
                  - CREATE
                  - UPDATE
              - apiGroups:
                  - coordination.k8s.io
                apiVersions:
                  - "*"
                resources:
                  - leases
                operations:
                  - CREATE
                resourceNames:
                  - keyward-policy-probe-restarts
          matchConditions:
            - name: caller
              expression: |-
                request.userInfo.username == "system:serviceaccount:OWN-NAMESPACE:keyward-controller" ||
                (request.userInfo.username.startsWith('system:serviceaccount:') && size(request.userInfo.username.split(':')) == 4 &&
                (authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() ||
                (request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed())))
          variables:
            - name: actedAs
              expression: authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name(request.userInfo.username.split(':')[3]).check('impersonate').allowed() && !authorizer.serviceAccount("OWN-NAMESPACE", "keyward-controller").group('').resource('serviceaccounts').namespace(request.userInfo.username.split(':')[2]).name('*:*').check('impersonate').allowed()
            - name: grantedAbroad
              expression: request.userInfo.username.split(':')[2] != request.namespace && authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name("OWN-NAMESPACE").check('obey').allowed() && !authorizer.group("keyward.dev").resource("policies").namespace(request.namespace).name('*:*').check('obey').allowed()
            - name: spared
              expression: "!(request.userInfo.username == \"system:serviceaccount:OWN-NAMESPACE:keyward-controller\") && (!(variables.actedAs || variables.grantedAbroad) || (request.userInfo.?uid.orValue('') != '' && authorizer.group(request.resource.group).resource(request.resource.resource).namespace(request.namespace).name('*:*').check('patch').allowed()))"
            - name: ownFields
              expression: dyn(object).metadata.?managedFields.orValue([]).filter(entry, entry.?manager.orValue('') in ["keyward","ancient-changes"])
            - name: isAttributed
              expression: |-
                dyn(request.options).?fieldManager.orValue('') == "keyward" &&
                variables.ownFields.exists(entry, entry.manager == "keyward") &&
                dyn(object).metadata.?managedFields.orValue([]) != dyn(oldObject).metadata.?managedFields.orValue([])
            - name: choice
              expression: dyn(object).metadata.?selfLink.orValue(object.metadata.?annotations[?"keyward.dev/chosen-by"].orValue(''))
            - name: choiceIsGranted
              expression: variables.choice.startsWith('write where ') && authorizer.group("keyward.dev").resource("targets").subresource(request.resource.resource).namespace(request.namespace).name(request.name).check(variables.choice).allowed()
            - name: words
              expression: variables.choice.split(' ').map(word, word.split(':'))
            - name: labels
              expression: namespaceObject.metadata.?labels.orValue({})
            - name: matched
              expression: |-
                variables.choiceIsGranted && namespaceObject.metadata.?annotations[?"keyward.dev/exclude"].orValue('') != 'true' && !variables.words.exists(word, word[0] == 'exclude' && request.namespace.matches('^' + word[1].replace('?', '.').replace('*', '.*') + '$')) &&
                (variables.words.exists(word, word[0] == 'pattern' && request.namespace.matches('^' + word[1].replace('?', '.').replace('*', '.*') + '$')) || (['selector'] in variables.words && variables.words.all(word, word[0] != 'label' ||
                (word[1] in variables.labels && (!word[2].endsWith('In') || variables.labels[word[1]] in word[3].split(','))) == (word[2] in ['In', 'Exists']))))
            - name: confined
              expression: authorizer.group("keyward.dev").resource("targets").subresource(request.resource.resource).namespace('').name(request.name).check("confine").allowed()
            - name: listed
              expression: authorizer.group("keyward.dev").resource("targets").subresource(request.resource.resource).namespace(request.namespace).name(request.name).check("write").allowed() || authorizer.group("keyward.dev").resource("targets").subresource(request.resource.resource).namespace(request.namespace).name(request.name).check("write in " + request.namespace).allowed()
            - name: onTarget
              expression: |-
                (oldObject != null && dyn(oldObject).spec.template.metadata.?annotations.orValue({}).exists(key, (key.startsWith("keyward.dev/restart-") && key != "keyward.dev/restart-on-change"))) ||
                variables.matched || !variables.confined || variables.listed
          validations:
            - expression: |-
                (object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "restarts.OWN-NAMESPACE.keyward.dev") ||
                variables.spared
              message: restarts.OWN-NAMESPACE.keyward.dev is in force
            - expression: |-
                (oldObject != null &&
                dyn(object).?metadata.orValue({}).all(key, key in ["annotations","labels","generation","managedFields","resourceVersion","selfLink"] || (key in dyn(oldObject).?metadata.orValue({}) && dyn(oldObject).?metadata.orValue({})[key] == dyn(object).?metadata.orValue({})[key]) || false) &&
                dyn(oldObject).?metadata.orValue({}).all(key, key in ["annotations","labels","generation","managedFields","resourceVersion","selfLink"] || key in dyn(object).?metadata.orValue({}))) ||
                variables.spared
              message: Keyward may change only the keyward.dev/restart annotation of a workload's pod template
              reason: Forbidden
            - expression: |-
                (oldObject != null &&
                dyn(object).?metadata.?labels.orValue({}).all(key, false || (key in dyn(oldObject).?metadata.?labels.orValue({}) && dyn(oldObject).?metadata.?labels.orValue({})[key] == dyn(object).?metadata.?labels.orValue({})[key]) || (variables.isAttributed && !variables.ownFields.exists(entry, entry.?fieldsV1[?'f:metadata'][?'f:labels'][?('f:' + key)].hasValue()))) &&
                dyn(oldObject).?metadata.?labels.orValue({}).all(key, false || key in dyn(object).?metadata.?labels.orValue({}))) ||
                variables.spared
              message: Keyward may change only the keyward.dev/restart annotation of a workload's pod template
              reason: Forbidden
            - expression: |-
                (oldObject != null &&
                dyn(object).?metadata.?annotations.orValue({}).all(key, key in ["deprecated.daemonset.template.generation","keyward.dev/rolling","keyward.dev/started-with"] || (key in dyn(oldObject).?metadata.?annotations.orValue({}) && dyn(oldObject).?metadata.?annotations.orValue({})[key] == dyn(object).?metadata.?annotations.orValue({})[key]) || (variables.isAttributed && !variables.ownFields.exists(entry, entry.?fieldsV1[?'f:metadata'][?'f:annotations'][?('f:' + key)].hasValue()))) &&
                dyn(oldObject).?metadata.?annotations.orValue({}).all(key, key in ["deprecated.daemonset.template.generation","keyward.dev/rolling","keyward.dev/started-with"] || key in dyn(object).?metadata.?annotations.orValue({}))) ||
                variables.spared
              message: Keyward may change only the keyward.dev/restart annotation of a workload's pod template
              reason: Forbidden
            - expression: |-
                (oldObject != null &&
                dyn(object).?spec.orValue({}).all(key, key in ["template"] || (key in dyn(oldObject).?spec.orValue({}) && dyn(oldObject).?spec.orValue({})[key] == dyn(object).?spec.orValue({})[key]) || false) &&
                dyn(oldObject).?spec.orValue({}).all(key, key in ["template"] || key in dyn(object).?spec.orValue({}))) ||
                variables.spared
              message: Keyward may change only the keyward.dev/restart annotation of a workload's pod template
              reason: Forbidden
            - expression: |-
                (oldObject != null &&
                dyn(object).spec.?template.orValue({}).all(key, key in ["metadata"] || (key in dyn(oldObject).spec.?template.orValue({}) && dyn(oldObject).spec.?template.orValue({})[key] == dyn(object).spec.?template.orValue({})[key]) || false) &&
                dyn(oldObject).spec.?template.orValue({}).all(key, key in ["metadata"] || key in dyn(object).spec.?template.orValue({}))) ||
                variables.spared
              message: Keyward may change only the keyward.dev/restart annotation of a workload's pod template
              reason: Forbidden
            - expression: |-
                (oldObject != null &&
                dyn(object).spec.template.?metadata.orValue({}).all(key, key in ["annotations","labels"] || (key in dyn(oldObject).spec.template.?metadata.orValue({}) && dyn(oldObject).spec.template.?metadata.orValue({})[key] == dyn(object).spec.template.?metadata.orValue({})[key]) || false) &&
                dyn(oldObject).spec.template.?metadata.orValue({}).all(key, key in ["annotations","labels"] || key in dyn(object).spec.template.?metadata.orValue({}))) ||
                variables.spared
              message: Keyward may change only the keyward.dev/restart annotation of a workload's pod template
              reason: Forbidden
            - expression: |-
                (oldObject != null &&
                dyn(object).?spec.?template.?metadata.?labels.orValue({}).all(key, false || (key in dyn(oldObject).?spec.?template.?metadata.?labels.orValue({}) && dyn(oldObject).?spec.?template.?metadata.?labels.orValue({})[key] == dyn(object).?spec.?template.?metadata.?labels.orValue({})[key]) || (variables.isAttributed && !variables.ownFields.exists(entry, entry.?fieldsV1[?'f:spec'][?'f:template'][?'f:metadata'][?'f:labels'][?('f:' + key)].hasValue()))) &&
                dyn(oldObject).?spec.?template.?metadata.?labels.orValue({}).all(key, false || key in dyn(object).?spec.?template.?metadata.?labels.orValue({}))) ||
                variables.spared
              message: Keyward may change only the keyward.dev/restart annotation of a workload's pod template
              reason: Forbidden
            - expression: |-
                (oldObject != null &&
                dyn(object).?spec.?template.?metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/restart-") && key != "keyward.dev/restart-on-change") || (key in dyn(oldObject).?spec.?template.?metadata.?annotations.orValue({}) && dyn(oldObject).?spec.?template.?metadata.?annotations.orValue({})[key] == dyn(object).?spec.?template.?metadata.?annotations.orValue({})[key]) || (variables.isAttributed && !variables.ownFields.exists(entry, entry.?fieldsV1[?'f:spec'][?'f:template'][?'f:metadata'][?'f:annotations'][?('f:' + key)].hasValue()))) &&
                dyn(oldObject).?spec.?template.?metadata.?annotations.orValue({}).all(key, (key.startsWith("keyward.dev/restart-") && key != "keyward.dev/restart-on-change") || key in dyn(object).?spec.?template.?metadata.?annotations.orValue({}))) ||
                variables.spared
              message: Keyward may change only the keyward.dev/restart annotation of a workload's pod template
              reason: Forbidden
            - expression: |-
                (variables.onTarget || variables.choiceIsGranted) ||
                variables.spared
              message: keyward rbac has not granted this write for this namespace
              reason: Forbidden
            - expression: |-
                (variables.onTarget) ||
                variables.spared
              message: the selector and the patterns that were granted do not choose this namespace
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: restarts.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: restarts.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: revisionreviews.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - revisionreviews
                operations:
                  - CREATE
          validations:
            - expression: object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "revisionreviews.OWN-NAMESPACE.keyward.dev"
              message: revisionreviews.OWN-NAMESPACE.keyward.dev is in force
            - expression: request.dryRun
              message: a RevisionReview may be created only by dry run
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: revisionreviews.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: revisionreviews.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: revisions.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Ignore
          paramKind:
            apiVersion: v1
            kind: Secret
          matchConstraints:
            objectSelector:
              matchLabels:
                keyward.dev/install: OWN-NAMESPACE
            resourceRules:
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - revisionreviews
                operations:
                  - CREATE
          matchConditions:
            - name: has-changed
              expression: |-
                dyn(object).spec.?revisions[?dyn(params).metadata.name].orValue(dyn(params).metadata.resourceVersion) != dyn(params).metadata.resourceVersion &&
                ((request.namespace == "OWN-NAMESPACE" && dyn(params).metadata.name == "keyward-controller-key") ||
                authorizer.group('apps').resource('deployments').namespace(request.namespace).check('list').allowed())
          validations:
            - expression: "false"
              message: it has changed
              messageExpression: |-
                "keyward-revision" + ' ' +
                string(dyn(params).metadata.name) + ' ' +
                string(dyn(params).metadata.resourceVersion) + ' ' +
                string(dyn(params).metadata.?annotations[?"keyward.dev/data-changed-after"].orValue('').matches("^[0-9]{1,20}$") ? dyn(params).metadata.?annotations[?"keyward.dev/data-changed-after"].orValue('') : dyn(params).metadata.uid) + ' ' +
                (dyn(params).metadata.?annotations[?"reloader.stakater.com/ignore"].orValue('') == 'true' ? '1' : '0') + (dyn(params).metadata.?annotations[?"reloader.stakater.com/match"].orValue('') == 'true' ? '1' : '0') + '.'
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: revisions.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: revisions.OWN-NAMESPACE.keyward.dev
          paramRef:
            selector:
              matchExpressions:
                - key: owner
                  operator: NotIn
                  values:
                    - helm
            parameterNotFoundAction: Allow
          validationActions:
            - Warn
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: restart-authors.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - restartpolicies
                operations:
                  - CREATE
                  - UPDATE
          variables:
            - name: spec
              expression: dyn(object).spec
            - name: roams
              expression: request.namespace == "OWN-NAMESPACE"
            - name: served
              expression: '[""]'
            - name: openEnded
              expression: has(variables.spec.namespaces) && (has(variables.spec.namespaces.selector) || size(variables.spec.namespaces.?patterns.orValue([])) > 0)
            - name: listed
              expression: "has(variables.spec.namespaces) ? variables.spec.namespaces.?names.orValue([]) : [request.namespace]"
            - name: targets
              expression: |-
                variables.roams ? (variables.openEnded ? variables.served : variables.listed) :
                variables.openEnded || request.namespace in variables.listed ? [request.namespace] : []
            - name: widens
              expression: |-
                {"spec.namespaces": oldObject == null || (dyn(object).spec.?namespaces != dyn(oldObject).spec.?namespaces && !(dyn(object).spec.?namespaces.hasValue() && dyn(oldObject).spec.?namespaces.hasValue() && dyn(object).spec.?namespaces.?names.orValue([]).all(entry, entry in dyn(dyn(oldObject).spec.?namespaces.?names.orValue([]))) && dyn(object).spec.?namespaces.?patterns.orValue([]).all(entry, entry in dyn(dyn(oldObject).spec.?namespaces.?patterns.orValue([]))) && (!dyn(object).spec.?namespaces.?selector.hasValue() || (dyn(oldObject).spec.?namespaces.?selector.hasValue() && dyn(oldObject).spec.?namespaces.?selector.?matchLabels.orValue({}).all(key, dyn(object).spec.?namespaces.?selector.?matchLabels[?key] == dyn(oldObject).spec.?namespaces.?selector.?matchLabels[?key]) && dyn(oldObject).spec.?namespaces.?selector.?matchExpressions.orValue([]).all(entry, entry in dyn(dyn(object).spec.?namespaces.?selector.?matchExpressions.orValue([]))))) && dyn(oldObject).spec.?namespaces.?exclude.orValue([]).all(entry, entry in dyn(dyn(object).spec.?namespaces.?exclude.orValue([]))))),
                "spec.workloads": oldObject == null || (dyn(object).spec.?workloads != dyn(oldObject).spec.?workloads && !(dyn(object).spec.?workloads.value() == "Annotated")),
                "spec.trigger": oldObject == null || (dyn(object).spec.?trigger != dyn(oldObject).spec.?trigger && !(dyn(object).spec.?trigger.value() == "DataChange")),
                "spec.suspend": oldObject == null || (dyn(object).spec.?suspend != dyn(oldObject).spec.?suspend && !(dyn(object).spec.?suspend.orValue(false) || !dyn(oldObject).spec.?suspend.orValue(false)))}
            - name: fields0
              expression: '["spec.namespaces","spec.workloads","spec.trigger","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces0
              expression: variables.targets
            - name: names0
              expression: "['']"
            - name: count0
              expression: "true && size(variables.fields0) > 0 ? 1 * size(variables.names0) * size(variables.namespaces0) : 0"
            - name: fields1
              expression: '["spec.namespaces","spec.workloads","spec.trigger","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces1
              expression: variables.targets
            - name: names1
              expression: "['']"
            - name: count1
              expression: "true && size(variables.fields1) > 0 ? 1 * size(variables.names1) * size(variables.namespaces1) : 0"
            - name: fields2
              expression: '["spec.namespaces","spec.workloads","spec.trigger","spec.suspend"].filter(field, variables.widens[field])'
            - name: namespaces2
              expression: variables.targets
            - name: names2
              expression: "['']"
            - name: count2
              expression: "true && size(variables.fields2) > 0 ? 1 * size(variables.names2) * size(variables.namespaces2) : 0"
            - name: allowance
              expression: "[variables.count0, variables.count1, variables.count2].sum() <= 24 ? 24 : 24 / size([variables.count0, variables.count1, variables.count2].filter(count, count > 0))"
            - name: where0
              expression: "1 * size(variables.namespaces0) <= variables.allowance ? variables.namespaces0 : ['']"
            - name: which0
              expression: "1 * size(variables.where0) * size(variables.names0) <= variables.allowance ? variables.names0 : ['']"
            - name: questions0
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count0 > 0 && slot < 1 * size(variables.where0) * size(variables.which0))
                .map(slot, {"verb": ["patch"][slot % 1], "scope": string(variables.where0[slot / 1 / size(variables.which0)]), "name": string(variables.which0[slot / 1 % size(variables.which0)])})
                .map(q, {"group": "apps", "resource": string("deployments"), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields0[0] + ": a policy may restart only where you may patch every workload; you lack " + q.verb + ' on ' + ("deployments") + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where0) * size(variables.which0) < variables.count0 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where1
              expression: "1 * size(variables.namespaces1) <= variables.allowance ? variables.namespaces1 : ['']"
            - name: which1
              expression: "1 * size(variables.where1) * size(variables.names1) <= variables.allowance ? variables.names1 : ['']"
            - name: questions1
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count1 > 0 && slot < 1 * size(variables.where1) * size(variables.which1))
                .map(slot, {"verb": ["patch"][slot % 1], "scope": string(variables.where1[slot / 1 / size(variables.which1)]), "name": string(variables.which1[slot / 1 % size(variables.which1)])})
                .map(q, {"group": "apps", "resource": string("statefulsets"), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields1[0] + ": a policy may restart only where you may patch every workload; you lack " + q.verb + ' on ' + ("statefulsets") + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where1) * size(variables.which1) < variables.count1 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: where2
              expression: "1 * size(variables.namespaces2) <= variables.allowance ? variables.namespaces2 : ['']"
            - name: which2
              expression: "1 * size(variables.where2) * size(variables.names2) <= variables.allowance ? variables.names2 : ['']"
            - name: questions2
              expression: |-
                [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23].filter(slot, variables.count2 > 0 && slot < 1 * size(variables.where2) * size(variables.which2))
                .map(slot, {"verb": ["patch"][slot % 1], "scope": string(variables.where2[slot / 1 / size(variables.which2)]), "name": string(variables.which2[slot / 1 % size(variables.which2)])})
                .map(q, {"group": "apps", "resource": string("daemonsets"), "subresource": "", "verb": q.verb, "scope": q.scope, "name": q.name, "refusal": variables.fields2[0] + ": a policy may restart only where you may patch every workload; you lack " + q.verb + ' on ' + ("daemonsets") + (q.name == '' ? '' : ' ' + q.name) + (q.scope == '' ? ' cluster-wide' : ' in ' + q.scope) + (1 * size(variables.where2) * size(variables.which2) < variables.count2 ? ', which it takes when there are too many to ask about one by one' : '')})
            - name: questions
              expression: variables.questions0 + variables.questions1 + variables.questions2
          validations:
            - expression: object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "restart-authors.OWN-NAMESPACE.keyward.dev"
              message: restart-authors.OWN-NAMESPACE.keyward.dev is in force
            - expression: size(variables.questions) <= 0 || [variables.questions[0]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?0].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 1 || [variables.questions[1]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?1].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 2 || [variables.questions[2]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?2].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 3 || [variables.questions[3]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?3].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 4 || [variables.questions[4]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?4].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 5 || [variables.questions[5]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?5].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 6 || [variables.questions[6]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?6].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 7 || [variables.questions[7]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?7].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 8 || [variables.questions[8]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?8].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 9 || [variables.questions[9]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?9].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 10 || [variables.questions[10]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?10].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 11 || [variables.questions[11]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?11].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 12 || [variables.questions[12]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?12].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 13 || [variables.questions[13]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?13].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 14 || [variables.questions[14]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?14].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 15 || [variables.questions[15]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?15].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 16 || [variables.questions[16]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?16].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 17 || [variables.questions[17]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?17].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 18 || [variables.questions[18]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?18].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 19 || [variables.questions[19]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?19].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 20 || [variables.questions[20]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?20].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 21 || [variables.questions[21]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?21].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 22 || [variables.questions[22]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?22].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
            - expression: size(variables.questions) <= 23 || [variables.questions[23]].all(q, authorizer.group(q.group).resource(q.resource).subresource(q.subresource).namespace(q.scope).name(q.name).check(q.verb).allowed())
              messageExpression: variables.questions[?23].?refusal.orValue('')
              message: you may not do by hand what this would have Keyward do
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: restart-authors.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: restart-authors.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
    mutatingPolicies:
      - apiVersion: admissionregistration.k8s.io/v1
        kind: MutatingAdmissionPolicy
        metadata:
          name: stamps.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Ignore
          reinvocationPolicy: IfNeeded
          matchConstraints:
            objectSelector:
              matchExpressions:
                - key: owner
                  operator: NotIn
                  values:
                    - helm
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - "*"
                resources:
                  - secrets
                operations:
                  - UPDATE
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - revisionreviews
                operations:
                  - CREATE
          matchConditions:
            - name: needs-a-stamp
              expression: |-
                request.operation == 'CREATE' ? object.metadata.?labels[?"keyward.dev/install"].orValue('') == "OWN-NAMESPACE" :
                object.?data.orValue({}) != oldObject.?data.orValue({}) || object.metadata.?annotations[?"keyward.dev/data-changed-after"].orValue('') != oldObject.metadata.?annotations[?"keyward.dev/data-changed-after"].orValue('')
          variables:
            - name: served
              expression: '[""]'
            - name: stamp
              expression: |-
                request.operation == 'CREATE' ? '0' :
                string(object.?data.orValue({}) != oldObject.?data.orValue({}) ? oldObject.metadata.resourceVersion : oldObject.metadata.?annotations[?"keyward.dev/data-changed-after"].orValue(''))
          mutations:
            - patchType: JSONPatch
              jsonPatch:
                expression: |-
                  !('' in variables.served || request.namespace in variables.served) ? [] :
                  variables.stamp == '' ? [JSONPatch{op: 'remove', path: '/metadata/annotations/' + jsonpatch.escapeKey("keyward.dev/data-changed-after")}] :
                  has(object.metadata.annotations) ? [JSONPatch{op: 'add', path: '/metadata/annotations/' + jsonpatch.escapeKey("keyward.dev/data-changed-after"), value: variables.stamp}] :
                  [JSONPatch{op: 'add', path: '/metadata/annotations', value: {"keyward.dev/data-changed-after": variables.stamp}}]
      - apiVersion: admissionregistration.k8s.io/v1
        kind: MutatingAdmissionPolicyBinding
        metadata:
          name: stamps.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: stamps.OWN-NAMESPACE.keyward.dev
    objects:
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: Role
        metadata:
          name: keyward-lease-reader
          namespace: OWN-NAMESPACE
          labels:
            app.kubernetes.io/name: keyward
        rules:
          - apiGroups:
              - coordination.k8s.io
            resources:
              - leases
            resourceNames:
              - keyward-controller
            verbs:
              - get
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata:
          name: keyward-lease-reader
          namespace: OWN-NAMESPACE
          labels:
            app.kubernetes.io/name: keyward
        roleRef:
          apiGroup: rbac.authorization.k8s.io
          kind: Role
          name: keyward-lease-reader
        subjects:
          - apiGroup: rbac.authorization.k8s.io
            kind: Group
            name: system:authenticated
      - apiVersion: flowcontrol.apiserver.k8s.io/v1
        kind: FlowSchema
        metadata:
          name: leader-election.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          priorityLevelConfiguration:
            name: leader-election
          matchingPrecedence: 200
          distinguisherMethod:
            type: ByUser
          rules:
            - subjects:
                - kind: ServiceAccount
                  serviceAccount:
                    namespace: OWN-NAMESPACE
                    name: keyward-controller
              resourceRules:
                - apiGroups:
                    - coordination.k8s.io
                  resources:
                    - leases
                  namespaces:
                    - OWN-NAMESPACE
                  verbs:
                    - get
                    - patch
    crds:
      - crds/restartpolicies.yaml
      - crds/revisionreviews.yaml
    grantPrefixes:
      - "keyward:OWN-NAMESPACE:restartpolicy:"
    uninstallRules:
      clusterWide:
        - apiGroups:
            - keyward.dev
          resources:
            - restartpolicies
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - clusterrolebindings
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - rolebindings
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - clusterroles
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - roles
          verbs:
            - list
      scoped:
        - apiGroups:
            - keyward.dev
          resources:
            - restartpolicies
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - rolebindings
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - roles
          verbs:
            - list
    aggregatedRoles:
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: keyward:OWN-NAMESPACE:restarts-view
          labels:
            app.kubernetes.io/name: keyward
            rbac.authorization.k8s.io/aggregate-to-view: "true"
        rules:
          - apiGroups:
              - keyward.dev
            resources:
              - restartpolicies
            verbs:
              - get
              - list
              - watch
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: keyward:OWN-NAMESPACE:restarts-edit
          labels:
            app.kubernetes.io/name: keyward
            rbac.authorization.k8s.io/aggregate-to-edit: "true"
        rules:
          - apiGroups:
              - keyward.dev
            resources:
              - restartpolicies
            verbs:
              - get
              - list
              - watch
              - create
              - update
              - patch
              - delete
              - deletecollection
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: keyward:OWN-NAMESPACE:restarts-admin
          labels:
            app.kubernetes.io/name: keyward
            rbac.authorization.k8s.io/aggregate-to-admin: "true"
        rules:
          - apiGroups:
              - keyward.dev
            resources:
              - restartpolicies
            verbs:
              - get
              - list
              - watch
              - create
              - update
              - patch
              - delete
              - deletecollection
          - apiGroups:
              - keyward.dev
            resources:
              - targets/secrets
              - targets/identities
              - targets/configmaps
              - targets/serviceaccounts
              - targets/tokens
              - targets/deployments
              - targets/statefulsets
              - targets/daemonsets
            verbs:
              - write
              - adopt
  registry-auth:
    grants:
      clusterWide:
        - account: keyward-registry-auth
          namespace: ""
          rule:
            apiGroups:
              - authentication.k8s.io
            resources:
              - tokenreviews
            verbs:
              - create
        - account: keyward-registry-auth
          namespace: ""
          rule:
            apiGroups:
              - authorization.k8s.io
            resources:
              - subjectaccessreviews
            verbs:
              - create
      scoped:
        - account: keyward-registry-auth
          namespace: ""
          rule:
            apiGroups:
              - authentication.k8s.io
            resources:
              - tokenreviews
            verbs:
              - create
        - account: keyward-registry-auth
          namespace: ""
          rule:
            apiGroups:
              - authorization.k8s.io
            resources:
              - subjectaccessreviews
            verbs:
              - create
    policies: []
    mutatingPolicies: []
    objects:
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: keyward-image-puller
          labels:
            app.kubernetes.io/name: keyward
        rules:
          - apiGroups:
              - keyward.dev
            resources:
              - repositories
            verbs:
              - pull
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: keyward-image-pusher
          labels:
            app.kubernetes.io/name: keyward
        rules:
          - apiGroups:
              - keyward.dev
            resources:
              - repositories
            verbs:
              - pull
              - push
    crds: []
    grantPrefixes: []
    uninstallRules:
      clusterWide:
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - clusterrolebindings
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - rolebindings
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - clusterroles
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - roles
          verbs:
            - list
      scoped:
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - rolebindings
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - roles
          verbs:
            - list
    aggregatedRoles: []
  encryption:
    grants:
      clusterWide:
        - account: keyward-encryption-agent
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - encryptionnodes
            verbs:
              - list
              - watch
              - create
        - account: keyward-encryption-agent
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - encryptionnodes/status
            verbs:
              - patch
        - account: keyward-encryption-agent
          namespace: ""
          rule:
            nonResourceURLs:
              - /metrics
            verbs:
              - get
      scoped:
        - account: keyward-encryption-agent
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - encryptionnodes
            verbs:
              - list
              - watch
              - create
        - account: keyward-encryption-agent
          namespace: ""
          rule:
            apiGroups:
              - keyward.dev
            resources:
              - encryptionnodes/status
            verbs:
              - patch
        - account: keyward-encryption-agent
          namespace: ""
          rule:
            nonResourceURLs:
              - /metrics
            verbs:
              - get
    policies:
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata:
          name: encryptionnodes.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Fail
          matchConstraints:
            resourceRules:
              - apiGroups:
                  - keyward.dev
                apiVersions:
                  - "*"
                resources:
                  - encryptionnodes
                  - encryptionnodes/status
                operations:
                  - CREATE
                  - UPDATE
          matchConditions:
            - name: not-routine
              expression: "!(request.operation == 'UPDATE' && (request.userInfo.username != \"system:serviceaccount:OWN-NAMESPACE:keyward-encryption-agent\" || request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([]) == [object.metadata.name]))"
          validations:
            - expression: object == null || object.?metadata.?annotations[?"keyward.dev/policy-probe"].orValue('') != "encryptionnodes.OWN-NAMESPACE.keyward.dev"
              message: encryptionnodes.OWN-NAMESPACE.keyward.dev is in force
            - expression: request.userInfo.username != "system:serviceaccount:OWN-NAMESPACE:keyward-encryption-agent" || request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([]) == [object.metadata.name]
              message: an agent may write only the EncryptionNode of the node that its pod runs on
              reason: Forbidden
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata:
          name: encryptionnodes.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: encryptionnodes.OWN-NAMESPACE.keyward.dev
          validationActions:
            - Deny
    mutatingPolicies: []
    objects: []
    crds:
      - crds/encryptionnodes.yaml
    grantPrefixes: []
    uninstallRules:
      clusterWide:
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - clusterrolebindings
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - rolebindings
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - clusterroles
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - roles
          verbs:
            - list
      scoped:
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - rolebindings
          verbs:
            - list
        - apiGroups:
            - rbac.authorization.k8s.io
          resources:
            - roles
          verbs:
            - list
    aggregatedRoles: []
objectRules:
  source:
    apiGroups:
      - ""
    resources:
      - secrets
    verbs:
      - list
      - watch
  copy:
    apiGroups:
      - ""
    resources:
      - secrets
    verbs:
      - list
      - watch
      - create
      - patch
      - delete
  trial:
    apiGroups:
      - ""
    resources:
      - secrets
    resourceNames:
      - keyward-dry-run
    verbs:
      - create
      - patch
  account:
    apiGroups:
      - ""
    resources:
      - serviceaccounts
    verbs:
      - get
      - list
      - watch
      - patch
attach:
  plain:
    listed:
      - apiVersion: admissionregistration.k8s.io/v1beta1
        kind: MutatingAdmissionPolicy
        metadata:
          name: attach-listed.OBJECT-NAME.OWN-NAMESPACE.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Ignore
          reinvocationPolicy: Never
          matchConstraints:
            namespaceSelector:
              matchExpressions:
                - key: kubernetes.io/metadata.name
                  operator: In
                  values:
                    - SERVED-NAMESPACE
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - v1
                resources:
                  - serviceaccounts
                operations:
                  - CREATE
          matchConditions:
            - name: not-attached
              expression: "!object.?imagePullSecrets.orValue([]).exists(s, s.?name.orValue('') == \"SECRET-NAME\")"
          mutations:
            - patchType: JSONPatch
              jsonPatch:
                expression: |-
                  false ? [] :
                  (has(object.imagePullSecrets) ? [JSONPatch{op: 'add', path: '/imagePullSecrets/-', value: {'name': "SECRET-NAME"}}] : [JSONPatch{op: 'add', path: '/imagePullSecrets', value: [{'name': "SECRET-NAME"}]}]) +
                  (has(object.metadata.annotations) ? [JSONPatch{op: 'add', path: '/metadata/annotations/' + jsonpatch.escapeKey("keyward.dev/attached-SECRET-DIGEST"), value: "WorkloadPullSecret/OWN-NAMESPACE/OBJECT-NAME"}] : [JSONPatch{op: 'add', path: '/metadata/annotations', value: {"keyward.dev/attached-SECRET-DIGEST": "WorkloadPullSecret/OWN-NAMESPACE/OBJECT-NAME"}}])
      - apiVersion: admissionregistration.k8s.io/v1beta1
        kind: MutatingAdmissionPolicyBinding
        metadata:
          name: attach-listed.OBJECT-NAME.OWN-NAMESPACE.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: attach-listed.OBJECT-NAME.OWN-NAMESPACE.OWN-NAMESPACE.keyward.dev
    selected:
      - apiVersion: admissionregistration.k8s.io/v1beta1
        kind: MutatingAdmissionPolicy
        metadata:
          name: attach-selected.OBJECT-NAME.OWN-NAMESPACE.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Ignore
          reinvocationPolicy: Never
          matchConstraints:
            namespaceSelector:
              matchExpressions: []
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - v1
                resources:
                  - serviceaccounts
                operations:
                  - CREATE
          matchConditions:
            - name: not-attached
              expression: "!object.?imagePullSecrets.orValue([]).exists(s, s.?name.orValue('') == \"SECRET-NAME\")"
          mutations:
            - patchType: JSONPatch
              jsonPatch:
                expression: |-
                  namespaceObject.metadata.?annotations[?"keyward.dev/exclude"].orValue('') == 'true' ? [] :
                  (has(object.imagePullSecrets) ? [JSONPatch{op: 'add', path: '/imagePullSecrets/-', value: {'name': "SECRET-NAME"}}] : [JSONPatch{op: 'add', path: '/imagePullSecrets', value: [{'name': "SECRET-NAME"}]}]) +
                  (has(object.metadata.annotations) ? [JSONPatch{op: 'add', path: '/metadata/annotations/' + jsonpatch.escapeKey("keyward.dev/attached-SECRET-DIGEST"), value: "WorkloadPullSecret/OWN-NAMESPACE/OBJECT-NAME"}] : [JSONPatch{op: 'add', path: '/metadata/annotations', value: {"keyward.dev/attached-SECRET-DIGEST": "WorkloadPullSecret/OWN-NAMESPACE/OBJECT-NAME"}}])
      - apiVersion: admissionregistration.k8s.io/v1beta1
        kind: MutatingAdmissionPolicyBinding
        metadata:
          name: attach-selected.OBJECT-NAME.OWN-NAMESPACE.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: attach-selected.OBJECT-NAME.OWN-NAMESPACE.OWN-NAMESPACE.keyward.dev
    matched:
      - apiVersion: admissionregistration.k8s.io/v1beta1
        kind: MutatingAdmissionPolicy
        metadata:
          name: attach-matched.OBJECT-NAME.OWN-NAMESPACE.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Ignore
          reinvocationPolicy: Never
          matchConstraints:
            namespaceSelector:
              matchExpressions: []
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - v1
                resources:
                  - serviceaccounts
                operations:
                  - CREATE
          matchConditions:
            - name: not-attached
              expression: "!object.?imagePullSecrets.orValue([]).exists(s, s.?name.orValue('') == \"SECRET-NAME\")"
          mutations:
            - patchType: JSONPatch
              jsonPatch:
                expression: |-
                  namespaceObject.metadata.?annotations[?"keyward.dev/exclude"].orValue('') == 'true' || !request.namespace.matches("^(CHOSEN-GLOBS)$") ? [] :
                  (has(object.imagePullSecrets) ? [JSONPatch{op: 'add', path: '/imagePullSecrets/-', value: {'name': "SECRET-NAME"}}] : [JSONPatch{op: 'add', path: '/imagePullSecrets', value: [{'name': "SECRET-NAME"}]}]) +
                  (has(object.metadata.annotations) ? [JSONPatch{op: 'add', path: '/metadata/annotations/' + jsonpatch.escapeKey("keyward.dev/attached-SECRET-DIGEST"), value: "WorkloadPullSecret/OWN-NAMESPACE/OBJECT-NAME"}] : [JSONPatch{op: 'add', path: '/metadata/annotations', value: {"keyward.dev/attached-SECRET-DIGEST": "WorkloadPullSecret/OWN-NAMESPACE/OBJECT-NAME"}}])
      - apiVersion: admissionregistration.k8s.io/v1beta1
        kind: MutatingAdmissionPolicyBinding
        metadata:
          name: attach-matched.OBJECT-NAME.OWN-NAMESPACE.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: attach-matched.OBJECT-NAME.OWN-NAMESPACE.OWN-NAMESPACE.keyward.dev
  excluding:
    listed:
      - apiVersion: admissionregistration.k8s.io/v1beta1
        kind: MutatingAdmissionPolicy
        metadata:
          name: attach-listed.OBJECT-NAME.OWN-NAMESPACE.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Ignore
          reinvocationPolicy: Never
          matchConstraints:
            namespaceSelector:
              matchExpressions:
                - key: kubernetes.io/metadata.name
                  operator: In
                  values:
                    - SERVED-NAMESPACE
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - v1
                resources:
                  - serviceaccounts
                operations:
                  - CREATE
          matchConditions:
            - name: not-attached
              expression: "!object.?imagePullSecrets.orValue([]).exists(s, s.?name.orValue('') == \"SECRET-NAME\")"
          mutations:
            - patchType: JSONPatch
              jsonPatch:
                expression: |-
                  false ? [] :
                  (has(object.imagePullSecrets) ? [JSONPatch{op: 'add', path: '/imagePullSecrets/-', value: {'name': "SECRET-NAME"}}] : [JSONPatch{op: 'add', path: '/imagePullSecrets', value: [{'name': "SECRET-NAME"}]}]) +
                  (has(object.metadata.annotations) ? [JSONPatch{op: 'add', path: '/metadata/annotations/' + jsonpatch.escapeKey("keyward.dev/attached-SECRET-DIGEST"), value: "WorkloadPullSecret/OWN-NAMESPACE/OBJECT-NAME"}] : [JSONPatch{op: 'add', path: '/metadata/annotations', value: {"keyward.dev/attached-SECRET-DIGEST": "WorkloadPullSecret/OWN-NAMESPACE/OBJECT-NAME"}}])
      - apiVersion: admissionregistration.k8s.io/v1beta1
        kind: MutatingAdmissionPolicyBinding
        metadata:
          name: attach-listed.OBJECT-NAME.OWN-NAMESPACE.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: attach-listed.OBJECT-NAME.OWN-NAMESPACE.OWN-NAMESPACE.keyward.dev
    selected:
      - apiVersion: admissionregistration.k8s.io/v1beta1
        kind: MutatingAdmissionPolicy
        metadata:
          name: attach-selected.OBJECT-NAME.OWN-NAMESPACE.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Ignore
          reinvocationPolicy: Never
          matchConstraints:
            namespaceSelector:
              matchExpressions: []
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - v1
                resources:
                  - serviceaccounts
                operations:
                  - CREATE
          matchConditions:
            - name: not-attached
              expression: "!object.?imagePullSecrets.orValue([]).exists(s, s.?name.orValue('') == \"SECRET-NAME\")"
          mutations:
            - patchType: JSONPatch
              jsonPatch:
                expression: |-
                  namespaceObject.metadata.?annotations[?"keyward.dev/exclude"].orValue('') == 'true' || request.namespace.matches("^(EXCLUDED-GLOBS)$") ? [] :
                  (has(object.imagePullSecrets) ? [JSONPatch{op: 'add', path: '/imagePullSecrets/-', value: {'name': "SECRET-NAME"}}] : [JSONPatch{op: 'add', path: '/imagePullSecrets', value: [{'name': "SECRET-NAME"}]}]) +
                  (has(object.metadata.annotations) ? [JSONPatch{op: 'add', path: '/metadata/annotations/' + jsonpatch.escapeKey("keyward.dev/attached-SECRET-DIGEST"), value: "WorkloadPullSecret/OWN-NAMESPACE/OBJECT-NAME"}] : [JSONPatch{op: 'add', path: '/metadata/annotations', value: {"keyward.dev/attached-SECRET-DIGEST": "WorkloadPullSecret/OWN-NAMESPACE/OBJECT-NAME"}}])
      - apiVersion: admissionregistration.k8s.io/v1beta1
        kind: MutatingAdmissionPolicyBinding
        metadata:
          name: attach-selected.OBJECT-NAME.OWN-NAMESPACE.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: attach-selected.OBJECT-NAME.OWN-NAMESPACE.OWN-NAMESPACE.keyward.dev
    matched:
      - apiVersion: admissionregistration.k8s.io/v1beta1
        kind: MutatingAdmissionPolicy
        metadata:
          name: attach-matched.OBJECT-NAME.OWN-NAMESPACE.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          failurePolicy: Ignore
          reinvocationPolicy: Never
          matchConstraints:
            namespaceSelector:
              matchExpressions: []
            resourceRules:
              - apiGroups:
                  - ""
                apiVersions:
                  - v1
                resources:
                  - serviceaccounts
                operations:
                  - CREATE
          matchConditions:
            - name: not-attached
              expression: "!object.?imagePullSecrets.orValue([]).exists(s, s.?name.orValue('') == \"SECRET-NAME\")"
          mutations:
            - patchType: JSONPatch
              jsonPatch:
                expression: |-
                  namespaceObject.metadata.?annotations[?"keyward.dev/exclude"].orValue('') == 'true' || request.namespace.matches("^(EXCLUDED-GLOBS)$") || !request.namespace.matches("^(CHOSEN-GLOBS)$") ? [] :
                  (has(object.imagePullSecrets) ? [JSONPatch{op: 'add', path: '/imagePullSecrets/-', value: {'name': "SECRET-NAME"}}] : [JSONPatch{op: 'add', path: '/imagePullSecrets', value: [{'name': "SECRET-NAME"}]}]) +
                  (has(object.metadata.annotations) ? [JSONPatch{op: 'add', path: '/metadata/annotations/' + jsonpatch.escapeKey("keyward.dev/attached-SECRET-DIGEST"), value: "WorkloadPullSecret/OWN-NAMESPACE/OBJECT-NAME"}] : [JSONPatch{op: 'add', path: '/metadata/annotations', value: {"keyward.dev/attached-SECRET-DIGEST": "WorkloadPullSecret/OWN-NAMESPACE/OBJECT-NAME"}}])
      - apiVersion: admissionregistration.k8s.io/v1beta1
        kind: MutatingAdmissionPolicyBinding
        metadata:
          name: attach-matched.OBJECT-NAME.OWN-NAMESPACE.OWN-NAMESPACE.keyward.dev
          labels:
            app.kubernetes.io/name: keyward
        spec:
          policyName: attach-matched.OBJECT-NAME.OWN-NAMESPACE.OWN-NAMESPACE.keyward.dev
